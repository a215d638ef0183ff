#include "plugins/aws/load_balancers/network/memory.h"

#include <optional>
#include <string>
#include <utility>

namespace hawser::aws::lb {

Machines Memory::RecallMachines(const StringSet& ids) const {
  const absl::Time now = clock_();
  const absl::MutexLock lock(&mutex_);
  Machines recalled;
  for (const std::string& id : ids) {
    const auto found = machines_.find(id);
    if (found != machines_.end() && now < found->second.expires) {
      recalled.emplace(id, found->second.machine);
    }
  }
  return recalled;
}

void Memory::RememberMachines(const StringSet& ids, const Machines& found) {
  const absl::Time now = clock_();
  const absl::MutexLock lock(&mutex_);
  std::erase_if(machines_,
                [&](const auto& it) { return it.second.expires <= now || ids.contains(it.first); });
  for (const auto& [id, machine] : found) {
    if (machine.running && machine.in_cluster) machines_[id] = {machine, now + kMachineLifetime};
  }
}

void Memory::ForgetMachines() {
  const absl::MutexLock lock(&mutex_);
  machines_.clear();
}

std::optional<StringMap> Memory::LastTags(const std::string& balancer) const {
  const absl::MutexLock lock(&mutex_);
  const auto found = tags_.find(balancer);
  if (found == tags_.end()) return std::nullopt;
  return found->second;
}

void Memory::RememberTags(const std::string& balancer, StringMap tags) {
  const absl::MutexLock lock(&mutex_);
  tags_[balancer] = std::move(tags);
}

absl::Duration Memory::TimeSpentDeleting(const std::string& balancer) {
  const absl::Time now = clock_();
  const absl::MutexLock lock(&mutex_);
  return now - deleting_since_.try_emplace(balancer, now).first->second;
}

void Memory::ForgetBalancer(const std::string& balancer) {
  const absl::MutexLock lock(&mutex_);
  tags_.erase(balancer);
  deleting_since_.erase(balancer);
}

}  // namespace hawser::aws::lb
