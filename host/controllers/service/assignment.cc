#include "host/controllers/service/assignment.h"

#include <algorithm>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

#include "host/kube/model/names.h"
#include "host/kube/model/syntax.h"

namespace hawser::host {
namespace {

template <typename Range, typename Value>
bool Lists(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

Assignment Wait(absl::string_view why) {
  return {.action = Assignment::Action::kWait, .why = std::string(why)};
}

class Assigner {
 public:
  Assigner(const kube::Service& service, const History& history, const ServicePolicy& policy,
           const std::vector<Plugin*>& plugins)
      : service_(service),
        policy_(policy),
        plugins_(plugins),
        named_(absl::StripAsciiWhitespace(service.annotations.Get(kube::kProviderKey))),
        retyped_(history.retyped),
        record_(history.owner.has_value() ? absl::string_view(plugins[*history.owner]->name())
                                          : service.annotations.Get(kube::kOwnerAnnotation)) {
    if (!kube::IsLabelValue(record_)) record_ = "";  // No plugin can have such a name.
  }

  [[nodiscard]] Assignment Run() const {
    if (service_.deleting) return CleanUp();
    if (!kube::IsLoadBalancer(service_)) return ByAnnotation();
    if (absl::EqualsIgnoreCase(named_, kube::kNoProvider)) return {};
    const absl::StatusOr<std::optional<PluginId>> chosen =
        service_.spec.load_balancer_class.empty() ? ChooseUnclassed() : ChooseByClass();
    if (!chosen.ok()) return Wait(chosen.status().message());
    const std::optional<PluginId> plugin = *chosen;
    if (plugin.has_value()) return EnsureAt(*plugin);
    return record_.empty() ? Assignment() : CleanUp();
  }

 private:
  using Choice = absl::StatusOr<std::optional<PluginId>>;  // None: another controller's.

  template <typename Test>
  [[nodiscard]] std::vector<PluginId> Described(Test test) const {
    std::vector<PluginId> ids;
    for (PluginId id = 0; id < plugins_.size(); ++id) {
      if (plugins_[id]->description() != nullptr && test(*plugins_[id]->description())) {
        ids.push_back(id);
      }
    }
    return ids;
  }

  [[nodiscard]] std::optional<PluginId> Find(absl::string_view name) const {
    for (PluginId id = 0; id < plugins_.size(); ++id) {
      if (absl::EqualsIgnoreCase(plugins_[id]->name(), name)) return id;
    }
    return std::nullopt;
  }

  [[nodiscard]] absl::Status NotAttached(absl::string_view source, absl::string_view name) const {
    const std::string attached =
        absl::StrJoin(plugins_, ", ",
                      [](std::string* out, const Plugin* plugin) { out->append(plugin->name()); });
    return absl::FailedPreconditionError(
        absl::StrCat(source, " names the plugin \"", name.substr(0, 100),
                     "\", which is not attached; these are: ", attached));
  }

  [[nodiscard]] Choice Named(absl::string_view source, absl::string_view name) const {
    if (const std::optional<PluginId> id = Find(name)) return id;
    return NotAttached(source, name);
  }

  // One that has never been described may.
  [[nodiscard]] bool MayServe(PluginId id) const {
    return plugins_[id]->description() == nullptr || plugins_[id]->capabilities().load_balancers();
  }

  [[nodiscard]] std::vector<PluginId> FinalizerHolders() const {
    return Described([this](const pb::DescribeResponse& description) {
      return std::any_of(
          service_.finalizers.begin(), service_.finalizers.end(),
          [&](const std::string& name) { return Lists(description.finalizers(), name); });
    });
  }

  // Whether Hawser or its predecessor has ever begun work on it.
  [[nodiscard]] bool Marked() const {
    return !record_.empty() || kube::HasFinalizer(service_, kube::kCleanupFinalizer) ||
           !FinalizerHolders().empty();
  }

  [[nodiscard]] Assignment CleanUp() const {
    if (!Marked()) return {};
    Assignment cleanup{.action = Assignment::Action::kCleanUp};
    if (!record_.empty()) {
      const std::optional<PluginId> owner = Find(record_);
      if (!owner.has_value()) return Wait(NotAttached(kube::kOwnerAnnotation, record_).message());
      cleanup.delete_at = {*owner};
      return cleanup;
    }
    // The generic finalizer is then that of the controller which serves such Services.
    if (policy_.ignore_unclassed && named_.empty() && FinalizerHolders().empty()) return {};
    for (PluginId id = 0; id < plugins_.size(); ++id) {
      if (MayServe(id)) cleanup.delete_at.push_back(id);
    }
    return cleanup.delete_at.empty() ? Assignment() : cleanup;
  }

  // A Service of another type is served only for an annotation that some plugin declares.
  [[nodiscard]] Assignment ByAnnotation() const {
    const std::vector<PluginId> declaring =
        Described([this](const pb::DescribeResponse& description) {
          const auto& names = description.inputs().service_annotations();
          return std::any_of(names.begin(), names.end(), [this](const std::string& name) {
            return service_.annotations.Find(name).has_value();
          });
        });
    const std::optional<PluginId> owner = Find(record_);
    // It may turn out to declare one, so what it made must not go yet.
    if (owner.has_value() && plugins_[*owner]->description() == nullptr) {
      return Wait(plugins_[*owner]->health().message());
    }
    if (declaring.empty()) return CleanUp();
    if (absl::EqualsIgnoreCase(named_, kube::kNoProvider)) return {};
    const Choice chosen = ChooseAmong(declaring);
    return chosen.ok() ? EnsureAt(chosen->value_or(0)) : Wait(chosen.status().message());
  }

  [[nodiscard]] Choice ChooseByClass() const {
    const std::string& name = service_.spec.load_balancer_class;
    const std::vector<PluginId> declaring =
        Described([&name](const pb::DescribeResponse& description) {
          return Lists(description.load_balancer_classes(), name);
        });
    absl::string_view suffix = name;
    const bool ours = absl::ConsumePrefix(&suffix, kube::kHawserPrefix);
    if (ours && Find(suffix).has_value()) return Find(suffix);
    if (!declaring.empty()) return ChooseAmong(declaring);
    if (Lists(policy_.extra_classes, name) && policy_.default_plugin) return policy_.default_plugin;
    if (ours) return NotAttached("its loadBalancerClass", suffix);
    if (record_.empty() || retyped_) return std::nullopt;
    // A flag or a plugin's version may have changed, which is no reason to drop traffic.
    return absl::FailedPreconditionError(
        absl::StrCat("plugin ", record_, " has served it, but no plugin serves its class ", name,
                     " now; what was made for it stays until it is deleted"));
  }

  // One plugin attached twice declares its classes twice.
  [[nodiscard]] Choice ChooseAmong(const std::vector<PluginId>& declaring) const {
    if (!named_.empty() && !Find(named_)) return NotAttached(kube::kProviderKey, named_);
    for (const std::optional<PluginId> id : {Find(named_), Find(record_), policy_.default_plugin}) {
      if (id.has_value() && Lists(declaring, *id)) return id;
      if (id.has_value() && plugins_[*id]->description() == nullptr) return plugins_[*id]->health();
    }
    if (declaring.size() == 1) return declaring.front();
    return absl::FailedPreconditionError(
        "several plugins could serve it; the annotation hawser/provider chooses");
  }

  [[nodiscard]] Choice ChooseUnclassed() const {
    if (!named_.empty()) return Named(kube::kProviderKey, named_);
    if (!record_.empty()) return Named(kube::kOwnerAnnotation, record_);
    if (policy_.ignore_unclassed) return std::nullopt;
    if (!policy_.default_plugin.has_value()) {
      return absl::FailedPreconditionError(
          "it names no plugin and there is no default; set the annotation hawser/provider");
    }
    const PluginId fallback = *policy_.default_plugin;
    // Something else, such as MetalLB, has given it an address.
    if (!MayServe(fallback) && !service_.ingress.empty()) return std::nullopt;
    const std::vector<PluginId> readers =
        Described([this](const pb::DescribeResponse& description) {
          return std::any_of(description.annotations().begin(), description.annotations().end(),
                             [this](const pb::AnnotationSpec& annotation) {
                               return service_.annotations.Find(annotation.name()).has_value();
                             });
        });
    if (Marked() || readers.empty() || Lists(readers, fallback)) return fallback;
    return absl::FailedPreconditionError(
        absl::StrCat("its annotations are those of plugin ", plugins_[readers.front()]->name(),
                     ", not of the default, ", plugins_[fallback]->name(),
                     "; set the annotation hawser/provider"));
  }

  [[nodiscard]] Assignment EnsureAt(PluginId plugin) const {
    if (!MayServe(plugin)) {
      return Wait(absl::StrCat("plugin ", plugins_[plugin]->name(), " serves no load balancers"));
    }
    std::optional<PluginId> previous = Find(record_);
    if (!record_.empty() && !previous.has_value()) {
      return Wait(NotAttached(kube::kOwnerAnnotation, record_).message());
    }
    // A load balancer that our predecessor made has no record, and is the default plugin's.
    if (record_.empty() && Marked() && service_.spec.load_balancer_class.empty() &&
        policy_.default_plugin.has_value() && MayServe(*policy_.default_plugin)) {
      previous = policy_.default_plugin;
    }
    Assignment ensure{.action = Assignment::Action::kEnsure, .plugin = plugin};
    if (previous.has_value() && *previous != plugin) ensure.delete_at = {*previous};
    return ensure;
  }

  const kube::Service& service_;
  const ServicePolicy& policy_;
  const std::vector<Plugin*>& plugins_;
  absl::string_view named_;  // By hawser/provider.
  const bool retyped_;
  absl::string_view record_;  // The owner on record.
};

}  // namespace

Assignment Assign(const kube::Service& service, const History& history, const ServicePolicy& policy,
                  const std::vector<Plugin*>& plugins) {
  return Assigner(service, history, policy, plugins).Run();
}

}  // namespace hawser::host
