#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/election/lease.h"
#include "host/election/settings.h"
#include "host/kube/client/rest_client.h"

namespace hawser::election {

// The Lease in the API server, as JSON.
class RestLeaseLock final : public LeaseLock {
 public:
  RestLeaseLock(kube::RestClient& client, const Settings& settings);

  Task<absl::StatusOr<std::optional<Lease>>> Get() override;
  Task<absl::StatusOr<Lease>> Write(std::optional<Lease> base, Record record,
                                    Handover handover) override;
  Task<absl::Status> Watch(std::function<void(Lease)> on_change) override;

 private:
  [[nodiscard]] kube::Request NewRequest(kube::Verb verb) const;

  kube::RestClient& client_;
  Settings settings_;
};

}  // namespace hawser::election
