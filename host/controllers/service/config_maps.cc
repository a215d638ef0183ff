#include "host/controllers/service/config_maps.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/providers/description.h"

namespace hawser::host {
namespace {

constexpr absl::Duration kConfigMapLife = absl::Seconds(5);

kube::StringMap InitialData(const pb::ConfigMapInput& input) {
  std::vector<kube::StringMap::Entry> entries;
  for (const auto& entry : input.initial_data()) entries.emplace_back(entry.first, entry.second);
  return kube::StringMap(std::move(entries));
}

}  // namespace

Task<absl::StatusOr<std::vector<pb::ConfigMap>>> ConfigMapInputs::For(const Plugin& plugin,
                                                                      bool dry_run) {
  const auto inputs = plugin.description()->inputs().config_maps();
  std::vector<pb::ConfigMap> maps;
  for (const pb::ConfigMapInput& input : inputs) {
    const absl::StatusOr<std::optional<kube::StringMap>> read = co_await Read(input, dry_run);
    if (!read.ok()) {
      co_return Annotate(read.status(), absl::StrCat("plugin ", plugin.name(),
                                                     " needs the ConfigMap ", KeyOf(input.name())));
    }
    const std::optional<kube::StringMap>& data = *read;
    if (!data.has_value()) continue;
    pb::ConfigMap& map = maps.emplace_back();
    *map.mutable_name() = input.name();
    for (const auto [key, value] : *data)
      (*map.mutable_data())[std::string(key)] = std::string(value);
  }
  co_return maps;
}

Task<absl::StatusOr<std::optional<kube::StringMap>>> ConfigMapInputs::Read(
    const pb::ConfigMapInput& input, bool dry_run) {
  const std::string key = KeyOf(input.name());
  if (const auto known = known_.find(key);
      known != known_.end() && executor_.Now() - known->second.read_at < kConfigMapLife) {
    co_return std::optional(known->second.data);
  }
  for (bool created = false;; created = true) {
    absl::StatusOr<std::optional<kube::StringMap>> read =
        co_await source_.Get(input.name().namespace_(), input.name().name());
    if (!read.ok()) co_return read;
    if (const std::optional<kube::StringMap>& found = *read; found.has_value()) {
      known_.insert_or_assign(key, Known{*found, executor_.Now()});
      co_return read;
    }
    if (input.initial_data().empty()) co_return read;
    if (created) co_return absl::AbortedError("it was deleted as soon as it was created");
    // Such a ConfigMap holds an id that names cloud resources, so one that was deleted by mistake
    // comes back as it was.
    const auto known = known_.find(key);
    kube::StringMap data = known == known_.end() ? InitialData(input) : known->second.data;
    if (dry_run) co_return std::optional(std::move(data));
    const absl::Status status =
        co_await source_.Create(input.name().namespace_(), input.name().name(), std::move(data));
    if (!status.ok() && !absl::IsAlreadyExists(status)) co_return status;
  }
}

}  // namespace hawser::host
