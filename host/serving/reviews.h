// Asking the API server who a client is and what it may do.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"

#include "host/kube/client/blocking_client.h"

namespace hawser::serving {

inline constexpr absl::Duration kReviewTimeout = absl::Seconds(5);

struct User {
  std::string name;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

// One kind of review, with a bounded memory of recent answers. Thread-safe.
class Reviews {
 public:
  struct Kind {
    std::string group;
    std::string resource;
    std::string kind;
    std::string verdict;  // The member of the status that says yes.
    absl::Duration yes_ttl;
    absl::Duration no_ttl;
  };

  Reviews(kube::BlockingClient& client, Kind kind) : client_(client), kind_(std::move(kind)) {}

  // The review's status if the answer is yes, and nullopt if it is no. An error is no answer: it is
  // logged, and not remembered.
  absl::StatusOr<std::optional<nlohmann::json>> Ask(const nlohmann::json& spec);

 private:
  struct Answer {
    std::optional<nlohmann::json> status;
    absl::Time expiry;
  };

  absl::StatusOr<Answer> Send(const std::string& body);
  void Remember(const std::string& key, const Answer& answer);

  kube::BlockingClient& client_;
  const Kind kind_;
  absl::Mutex mutex_;
  std::map<std::string, Answer> answers_ ABSL_GUARDED_BY(mutex_);  // By a hash: no token is kept.
  absl::Time quiet_until_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

// A list from outside. It, or an item, reads as empty if it is of another type.
std::vector<std::string> JsonStrings(const nlohmann::json& value);

}  // namespace hawser::serving
