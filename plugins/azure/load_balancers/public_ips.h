// Public IPs. One with no tag that lists Services is the user's: it is never tagged or deleted.
#pragma once

#include <string>

#include "plugins/azure/load_balancers/round.h"

namespace hawser::azure {

absl::StatusOr<NameMap<Workspace::Resource>> ListPublicIps(Round& round, const std::string& group);
// Makes its address known to Round::AddressOf().
absl::Status NotePublicIp(Round& round, const std::string& id);
// Notes those whose tag lists the Service.
absl::Status ObservePublicIps(Round& round, Job& job,
                              const NameMap<Workspace::Resource>& balancers);

// A load balancer and its public IPs must all have the config's SKU.
absl::Status CheckSku(const Config& config, absl::string_view kind, JsonView resource);
absl::Status ChoosePublicIp(Round& round, const Job& job, const Family& family, Place& place);

void EnsurePublicIps(Round& round);
// Takes each Service off those that it no longer uses, and deletes any that is left with none.
void ReleasePublicIps(Round& round);

}  // namespace hawser::azure
