#include "plugins/local/address_pool.h"

#include "absl/strings/str_cat.h"

namespace hawser::local {

AddressPool::AddressPool(const Cidr& range, const State& state)
    : range_(range), cursor_(range.first()) {
  for (const auto& [uid, balancer] : state.load_balancers) Take(*balancer);
}

absl::Status AddressPool::CheckFree(const IpAddress& address) const {
  if (!Assignable(address)) {
    return absl::InvalidArgumentError(absl::StrCat(
        address.ToString(), " is not a usable address of the pool ", range_.ToString()));
  }
  if (const auto user = users_.find(address); user != users_.end()) {
    return absl::FailedPreconditionError(
        absl::StrCat(address.ToString(), " is in use by the Service ", user->second));
  }
  return absl::OkStatus();
}

absl::StatusOr<IpAddress> AddressPool::LowestFree() {
  while (users_.contains(cursor_) || !Assignable(cursor_)) {
    if (cursor_ == range_.last()) {
      // Not ResourceExhausted, which would mean "throttled".
      return absl::FailedPreconditionError(
          absl::StrCat("the address pool ", range_.ToString(), " is full"));
    }
    cursor_ = cursor_.Next();
  }
  return cursor_;
}

bool AddressPool::Assignable(const IpAddress& address) const {
  if (!range_.Contains(address)) return false;
  if (range_.prefix_length() >= (is_v4() ? 31 : 127)) return true;
  return address != range_.first() && (!is_v4() || address != range_.last());
}

}  // namespace hawser::local
