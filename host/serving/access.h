#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/kube/client/blocking_client.h"
#include "host/options/options.h"
#include "host/serving/client_trust.h"
#include "host/serving/messages.h"
#include "host/serving/reviews.h"

namespace hawser::serving {

// Decides who a request is from and whether it may go ahead, by Kubernetes' rules. Thread-safe.
class Access {
 public:
  // With no `tokens` client a token counts for nothing. With no `permissions` client only
  // system:masters and the paths that are always allowed get through.
  Access(const host::Options& options, const ClientTrust& trust, kube::BlockingClient* tokens,
         kube::BlockingClient* permissions);

  // The reply that refuses the request, or nullopt.
  std::optional<Response> Refusal(const Request& request);

  // Whether Refusal() can decide without the API server.
  [[nodiscard]] bool IsLocal(const Request& request) const;

 private:
  // Unauthenticated for credentials that are not valid. Any other error is no answer.
  absl::StatusOr<User> Authenticate(const Request& request);
  absl::StatusOr<std::optional<User>> FromToken(const Request& request);
  absl::StatusOr<bool> Authorize(const User& user, const Request& request);
  [[nodiscard]] bool IsAlwaysAllowed(const std::string& path) const;

  const ClientTrust& trust_;
  const std::vector<std::string> always_allowed_;
  std::optional<Reviews> token_reviews_;
  std::optional<Reviews> access_reviews_;
};

}  // namespace hawser::serving
