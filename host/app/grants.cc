#include "host/app/grants.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "host/providers/description.h"

namespace hawser::host {

Grants::Grants(Executor& executor, std::vector<SocketPlugin*> plugins, kube::Config config,
               election::Settings main, std::function<void(absl::Status)> lost)
    : executor_(executor),
      plugins_(std::move(plugins)),
      config_(std::move(config)),
      main_(std::move(main)),
      lost_(std::move(lost)) {
  for (SocketPlugin* plugin : plugins_) {
    subscriptions_.push_back(plugin->OnChange([this, plugin] { Pass(*plugin); }));
  }
}

void Grants::Renewed(absl::Time until) {
  until_ = until;
  for (SocketPlugin* plugin : plugins_) Pass(*plugin);
}

void Grants::Pass(SocketPlugin& plugin) {
  absl::Time until = until_;
  std::string held;
  if (plugin.description() != nullptr && plugin.description()->has_predecessor_lease()) {
    const pb::ObjectName& lease = plugin.description()->predecessor_lease();
    until = std::min(until, HeldUntil(lease));
    if (until != absl::InfinitePast()) held = KeyOf(lease);
  }
  plugin.Grant(until);
  plugin.SetPredecessorLeaseHeld(std::move(held));
}

absl::Time Grants::HeldUntil(const pb::ObjectName& lease) {
  if (lease.namespace_() == main_.ns && lease.name() == main_.name) return until_;
  const std::string key = KeyOf(lease);
  if (const auto found = electors_.find(key); found != electors_.end()) {
    return found->second->valid_until();
  }
  election::Settings settings = main_;
  settings.ns = lease.namespace_();
  settings.name = lease.name();
  const absl::Status loss = absl::AbortedError(absl::StrCat("another may hold ", key, " now"));
  auto elector = election::Elector::Create(
      config_, std::move(settings),
      {.renewed = [this](absl::Time) { executor_.Post([this] { Renewed(until_); }); },
       .lost = [this, loss] { executor_.Post([this, loss] { lost_(loss); }); }});
  if (elector.ok()) {
    electors_.emplace(key, *std::move(elector)).first->second->Start();
  } else {
    lost_(elector.status());
  }
  return absl::InfinitePast();
}

void Grants::Release() {
  subscriptions_.clear();
  for (const auto& [key, elector] : electors_) elector->Release();
}

}  // namespace hawser::host
