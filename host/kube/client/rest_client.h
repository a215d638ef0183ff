#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"

#include "hawser/base/task.h"
#include "hawser/http/transport.h"
#include "host/kube/client/connection.h"
#include "host/kube/client/credentials.h"
#include "host/kube/client/request.h"

namespace hawser::kube {

// One named user of a Connection. For the executor's thread only. It must outlive its tasks, and
// destroying a task cancels its request.
class RestClient {
 public:
  struct Options {
    std::string name;  // Ends the User-Agent.
    double qps = 0;    // Zero or less is no limit. Watches are not counted.
    int burst = 1;
    Credentials* credentials = nullptr;  // In place of the connection's.
  };

  RestClient(Connection& connection, const Options& options);

  // Returns a 2xx reply, or an error as host/kube/model/api.h lists them, or AlreadyExists. While
  // its time lasts, a request is repeated after a Retry-After, after a 401 if the credentials have
  // changed, and, if it only reads, after a broken connection.
  Task<absl::StatusOr<http::Response>> Do(Request request);
  Task<absl::StatusOr<nlohmann::json>> DoJson(Request request);

  [[nodiscard]] Executor& executor() const { return connection_.executor(); }
  [[nodiscard]] const Config& config() const { return connection_.config(); }

 private:
  // One try. Without a response, `status` is the code of a streamed reply that began.
  struct Attempt {
    absl::StatusOr<http::Response> response;
    int status = 0;
  };

  Task<absl::StatusOr<http::Response>> Repeat(const Request& request);
  Task<> WaitForTurn(const Request& request);
  Task<absl::StatusOr<std::string>> Authorize(absl::Time deadline);
  Task<Attempt> Send(const Request& request, const std::string& authorization, absl::Time deadline);
  [[nodiscard]] http::Request Build(const Request& request, const std::string& authorization) const;

  Connection& connection_;
  Credentials& credentials_;
  std::string user_agent_;
  absl::Duration interval_;  // Between two requests at the limit.
  int burst_;
  absl::Time bucket_full_at_ = absl::InfinitePast();
};

}  // namespace hawser::kube
