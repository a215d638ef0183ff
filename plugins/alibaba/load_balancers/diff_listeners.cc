// Listeners, and their certificates.
#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/paging.h"
#include "plugins/alibaba/load_balancers/diff.h"

namespace hawser::alibaba::lb {
namespace {

constexpr size_t kCertificatesPerCall = 15;
constexpr char kProxyConfig[] = "ProxyProtocolV2Config";

// A port holds one listener for UDP, and one for all other protocols. This is also its lane.
template <typename Either>
std::string SlotOf(const Either& listener) {
  return absl::StrCat("listener ", absl::EqualsIgnoreCase(listener.protocol, "udp") ? "udp " : "",
                      listener.port);
}

template <typename Either>
std::string NameOf(const Either& listener) {
  return absl::StrCat(listener.protocol, ":", listener.port);
}

int RedirectOf(const Listener& listener) {
  return listener.fields.Is("ListenerForward", "on") ? listener.fields.Number("ForwardPort") : 0;
}

template <typename Either>
Write ToListener(const Identity& identity, const Either& listener, const std::string& verb) {
  if (!identity.classic()) {
    return {identity.dialect().product, verb + "Listener", {}, {{"ListenerId", SlotOf(listener)}}};
  }
  return ToBalancer(identity, verb + "LoadBalancerListener",
                    {{"ListenerPort", listener.port}, {"ListenerProtocol", listener.protocol}});
}

// An NLB takes this object as one JSON string, and replaces the whole of it.
Fields WithProxyConfigPacked(Fields fields, const Fields& actual) {
  const Fields wanted = fields.Under(kProxyConfig);
  if (wanted.empty()) return fields;
  cloud::Json json;
  for (const auto& [name, value] : actual.Under(kProxyConfig).With(wanted)) {
    json[name] = value == "true";
    fields.erase(absl::StrCat(kProxyConfig, ".", name));
  }
  fields[kProxyConfig] = cloud::DumpJson(json);
  return fields;
}

// Plans one listener, which is `actual` or else new.
class ListenerDiff {
 public:
  ListenerDiff(const Facts& facts, const ListenerSpec& wanted, Plan& plan)
      : facts_(facts),
        spec_(facts.spec),
        wanted_(wanted),
        plan_(plan),
        group_("group " + wanted.group),
        settings_(wanted.settings.With(
            {{spec_.dialect().listener_description, spec_.Name(wanted.port, wanted.protocol)}})) {}

  void Run(const Listener* actual) {
    if (actual == nullptr && StaysPublic()) return;
    plan_.default_lane = SlotOf(wanted_);
    if (actual == nullptr) {
      Create();
    } else {
      if (actual->fields.Is("Status", "stopped") || actual->fields.Is("ListenerStatus", "Stopped"))
        Start();
      if (wanted_.redirect_to == 0) Update(actual->fields);
    }
    const Listener none;
    if (wanted_.domains.has_value()) Domains((actual ? *actual : none).domains);
    if (wanted_.extra_certificates.has_value())
      Certificates((actual ? *actual : none).extra_certificates);
    plan_.default_lane.clear();
  }

 private:
  // The change of address type is refused, and a port that is meant to be private must not open.
  [[nodiscard]] bool StaysPublic() const {
    return spec_.kind != Kind::kNetwork && spec_.settings.Is("AddressType", "intranet") &&
           facts_.observed.balancer.has_value() &&
           facts_.observed.balancer->fields.Is("AddressType", "internet");
  }

  [[nodiscard]] std::string ClassicAction(const char* verb, const char* ending) const {
    return absl::StrCat(verb, "LoadBalancer", absl::AsciiStrToUpper(wanted_.protocol), ending);
  }

  void Start() {
    plan_.Update("Listener", NameOf(wanted_), ToListener(spec_, wanted_, "Start"))
        .Field("Status", "stopped", "running");
  }

  [[nodiscard]] Fields NewClassic() const {
    Fields fields = {{"Scheduler", "rr"}};
    if (wanted_.targets != kClbHttp) fields["Bandwidth"] = "-1";
    if ((wanted_.targets & (kClbHttp | kClbHttps)) != 0) {
      fields = fields.With({{"HealthCheck", "off"}, {"StickySession", "off"}});
    }
    if (wanted_.redirect_to != 0) {
      fields["ListenerForward"] = "on";
      fields["ForwardPort"] = absl::StrCat(wanted_.redirect_to);
    }
    return fields.With(settings_);
  }

  void Create() {
    const Fields settings = WithoutDormant(spec_.classic() ? NewClassic() : settings_, {});
    Write write = ToBalancer(spec_, "CreateListener", WithProxyConfigPacked(settings, {}));
    Fields& parameters = write.parameters;
    write.references[spec_.dialect().listener_group] = group_;
    parameters["ListenerPort"] = wanted_.port;
    if (spec_.classic()) {
      write.action = ClassicAction("Create", "Listener");
      // These two calls alone spell it so.
      if ((wanted_.targets & (kClbTcp | kClbUdp)) != 0 &&
          settings.contains("HealthCheckInterval")) {
        parameters["healthCheckInterval"] = settings.Text("HealthCheckInterval");
        parameters.erase("HealthCheckInterval");
      }
    } else {
      write.yields = SlotOf(wanted_);
      parameters["ListenerProtocol"] = wanted_.protocol;
      if (spec_.kind == Kind::kApplication) parameters["DefaultActions.1.Type"] = "ForwardGroup";
      if (const std::vector<std::string> ends = absl::StrSplit(wanted_.port, '_');
          ends.size() == 2) {
        parameters =
            parameters.With({{"ListenerPort", "0"}, {"StartPort", ends[0]}, {"EndPort", ends[1]}});
      }
    }
    // No port opens before the source ranges are enforced.
    plan_.Create("Listener", NameOf(wanted_), std::move(write))
        .Fields({}, settings)
        .After("security");
    if (spec_.classic()) Start();
  }

  // The cloud itself would take a certificate that has expired.
  void KeepWorkingCertificate(const Fields& actual) {
    const std::string field = "ServerCertificateId";
    const std::map<std::string, bool>& known = facts_.observed.certificates;
    const std::string next = settings_.Text(field);
    if (!known.contains(actual.Text(field)) || actual.Is(field, next)) return;
    if (known.contains(next) && known.at(next)) return;
    plan_.problem.Update(absl::InvalidArgumentError(
        absl::StrCat("annotation ", AnnotationsTable().Key("cert-id"), ": ", QuotedExcerpt(next),
                     known.contains(next) ? " has expired" : " does not exist",
                     ", so the listener keeps its certificate")));
    settings_[field] = actual.Text(field);
  }

  void Update(const Fields& actual) {
    KeepWorkingCertificate(actual);
    const std::string group_field = spec_.dialect().listener_group;
    const Fields changed = Changed(WithoutDormant(settings_, actual), actual);
    const bool moves =
        !plan_.ids.contains(group_) || plan_.ids.at(group_) != actual.Text(group_field);
    if (changed.empty() && !moves) return;

    Write write = ToListener(spec_, wanted_, "Update");
    if (spec_.classic()) {
      // A CLB may reset what a request leaves out.
      Fields current = {{"ListenerPort", wanted_.port}, {"VServerGroup", "on"}};
      StringSet names = SettableFields(wanted_.targets);
      names.insert("Bandwidth");
      for (const std::string& name : names) {
        if (!actual.Text(name).empty() && !actual.Is(name, "0")) current[name] = actual.Text(name);
      }
      write = ToBalancer(spec_, ClassicAction("Set", "ListenerAttribute"),
                         WithoutDormant(current.With(settings_), actual));
    } else {
      write.action += "Attribute";
      write.parameters = WithProxyConfigPacked(WithoutDormant(settings_, actual), actual);
      if (spec_.kind == Kind::kApplication)
        write.parameters["DefaultActions.1.Type"] = "ForwardGroup";
    }
    write.references[group_field] = group_;
    Plan::Step& step =
        plan_.Update("Listener", NameOf(wanted_), std::move(write)).Fields(actual, changed);
    // Traffic moves only once the new group has its backends.
    if (moves)
      step.Field(spec_.dialect().group, actual.Text(group_field), wanted_.group).After(group_);
  }

  void Domains(const std::map<std::string, Fields>& actual) {
    for (const auto& [domain, fields] : actual) {
      Fields target = {{"DomainExtensionId", fields.Text("DomainExtensionId")}};
      if (!wanted_.domains->contains(domain)) {
        plan_.Delete("DomainExtension", domain, {Product::kSlb, "DeleteDomainExtension", target});
      } else if (const std::string& id = wanted_.domains->at(domain);
                 !fields.Is("ServerCertificateId", id)) {
        target["ServerCertificateId"] = id;
        plan_
            .Update("DomainExtension", domain,
                    {Product::kSlb, "SetDomainExtensionAttribute", target})
            .Field("ServerCertificateId", fields.Text("ServerCertificateId"), id);
      }
    }
    for (const auto& [domain, id] : *wanted_.domains) {
      if (actual.contains(domain)) continue;
      const Fields fields = {
          {"ListenerPort", wanted_.port}, {"Domain", domain}, {"ServerCertificateId", id}};
      plan_.Create("DomainExtension", domain, ToBalancer(spec_, "CreateDomainExtension", fields))
          .Field("ServerCertificateId", "", id);
    }
  }

  void Certificates(const StringSet& actual) {
    const auto change = [&](const char* verb, const char* field, const StringSet& ids) {
      for (const std::vector<std::string>& chunk : cloud::Chunks(ids, kCertificatesPerCall)) {
        Write write = ToListener(spec_, wanted_, absl::StrCat(verb, "AdditionalCertificatesWith"));
        write.parameters["AdditionalCertificateIds[]"] = absl::StrJoin(chunk, ",");
        plan_.Update("Listener", NameOf(wanted_), std::move(write))
            .Field(field, "", cloud::Listed(chunk));
      }
    };
    change("Associate", "added certificates", cloud::Minus(*wanted_.extra_certificates, actual));
    change("Disassociate", "removed certificates",
           cloud::Minus(actual, *wanted_.extra_certificates));
  }

  const Facts& facts_;
  const Spec& spec_;
  const ListenerSpec& wanted_;
  Plan& plan_;
  const std::string group_;
  Fields settings_;
};

absl::Status CheckTakeover(const Facts& facts, const Listener& listener) {
  const Spec& spec = facts.spec;
  const std::optional<Owner> owner =
      spec.OwnerOf(listener.fields.Text(spec.dialect().listener_description));
  if (!spec.reused() || !owner.has_value() || owner == spec.owner) return absl::OkStatus();
  const std::string service = absl::StrCat(owner->name_space, "/", owner->service);
  if (owner->cluster == spec.owner.cluster && !facts.live_services.contains(service)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("listener ", NameOf(listener), " of ", spec.reused_id, " belongs to Service ",
                   service, " of cluster ", owner->cluster, "; use another port"));
}

// What would make the cloud refuse a CLB's new listener, when the old one is gone already.
absl::Status CheckReplacement(const Facts& facts, const ListenerSpec& wanted) {
  const Fields& settings = wanted.settings;
  const auto refuse = [&](const char* annotation, const char* cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("annotation ", AnnotationsTable().Key(annotation), " ", cause, ", so port ",
                     wanted.port, " keeps its listener"));
  };
  const std::map<std::string, bool>& valid = facts.observed.certificates;
  if (const std::string id = settings.Text("ServerCertificateId");
      !id.empty() && !(valid.contains(id) && valid.at(id))) {
    return refuse("cert-id", "names no valid certificate");
  }
  if (settings.Is("StickySession", "on") &&
      !(settings.Is("StickySessionType", "insert") && settings.contains("CookieTimeout")) &&
      !(settings.Is("StickySessionType", "server") && settings.contains("Cookie"))) {
    return refuse("sticky-session", "needs sticky-session-type, and cookie-timeout or cookie");
  }
  if (settings.Is("AclStatus", "on") &&
      !(settings.contains("AclId") && settings.contains("AclType"))) {
    return refuse("acl-status", "needs acl-id and acl-type");
  }
  const auto is_target = [&](const auto& other) {
    return other.protocol == "https" && other.port == absl::StrCat(wanted.redirect_to);
  };
  if (wanted.redirect_to != 0 && absl::c_none_of(facts.spec.listeners, is_target) &&
      absl::c_none_of(facts.observed.listeners, is_target)) {
    return refuse("forward-port", "names a port that is not https");
  }
  return absl::OkStatus();
}

void WarnOfMissingListeners(const Facts& facts, Plan& plan) {
  StringSet missing;
  for (const ListenerSpec& wanted : facts.spec.listeners) {
    const auto serves = [&](const Listener& listener) {
      return SlotOf(listener) == SlotOf(wanted);
    };
    if (absl::c_none_of(facts.observed.listeners, serves)) missing.insert(NameOf(wanted));
  }
  if (missing.empty()) return;
  plan.notices.push_back(
      {"ListenerMissing",
       absl::StrCat(facts.spec.reused_id, " has no listener for ", cloud::FirstFew(missing),
                    ". Add one, or set ", AnnotationsTable().Key("force-override-listeners"),
                    " to \"true\"")});
}

}  // namespace

void DeleteListeners(const Identity& identity, std::vector<const Listener*> listeners, Plan& plan) {
  // A redirect goes before its target.
  std::stable_partition(listeners.begin(), listeners.end(),
                        [](const Listener* listener) { return RedirectOf(*listener) != 0; });
  for (const Listener* listener : listeners) {
    Write write = ToListener(identity, *listener, "Delete");
    if (!identity.classic()) {
      write.references.clear();
      write.parameters["ListenerId"] = listener->fields.Text("ListenerId");
    }
    plan.Delete("Listener", NameOf(*listener), std::move(write))
        .InterruptsTraffic()
        .InLane(SlotOf(*listener));
  }
}

absl::StatusOr<StringSet> DiffListeners(const Facts& facts, Plan& plan) {
  const Spec& spec = facts.spec;
  std::map<std::string, const ListenerSpec*> slots;
  if (spec.manages_listeners) {
    for (const ListenerSpec& wanted : spec.listeners) slots[SlotOf(wanted)] = &wanted;
  } else {
    WarnOfMissingListeners(facts, plan);
  }
  // Whatever else is on a CLB is the user's. An NLB or ALB that the Service owns has no such thing.
  const bool exclusive = !spec.reused() && !spec.classic();
  std::map<std::string, const Listener*> kept;
  std::vector<const Listener*> doomed;
  StringSet in_use;
  for (const Listener& listener : facts.observed.listeners) {
    const std::string slot = SlotOf(listener);
    const bool ours = spec.Owns(listener.fields.Text(spec.dialect().listener_description));
    if (slots.contains(slot)) {
      HAWSER_RETURN_IF_ERROR(CheckTakeover(facts, listener));
      const ListenerSpec& wanted = *slots.at(slot);
      if (absl::EqualsIgnoreCase(wanted.protocol, listener.protocol) &&
          wanted.redirect_to == RedirectOf(listener)) {
        kept[slot] = &listener;
        plan.ids[slot] = listener.fields.Text("ListenerId");
        // A redirect cannot be pointed at another group.
        if (wanted.redirect_to != 0) in_use.insert(listener.fields.Text("VServerGroupId"));
      } else {
        HAWSER_RETURN_IF_ERROR(CheckReplacement(facts, wanted));
        doomed.push_back(&listener);
      }
    } else if (spec.manages_listeners && (ours || exclusive)) {
      doomed.push_back(&listener);
    } else {
      in_use.insert(listener.fields.Text(spec.dialect().listener_group));
    }
  }
  const size_t first = plan.steps.size();
  DeleteListeners(spec, std::move(doomed), plan);
  // One that is being replaced stays for as long as its successor could not be made.
  for (size_t index = first; index < plan.steps.size(); ++index) {
    Plan::Step& step = plan.steps[index];
    if (slots.contains(step.lane))
      step.After("security").After("group " + slots.at(step.lane)->group);
  }
  for (const bool redirects : {false, true}) {
    for (const auto& [slot, wanted] : slots) {
      if ((wanted->redirect_to != 0) != redirects) continue;
      ListenerDiff(facts, *wanted, plan).Run(kept.contains(slot) ? kept.at(slot) : nullptr);
    }
  }
  return in_use;
}

}  // namespace hawser::alibaba::lb
