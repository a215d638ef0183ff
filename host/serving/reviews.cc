#include "host/serving/reviews.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "host/kube/wire/json.h"

namespace hawser::serving {
namespace {

constexpr size_t kAnswersKept = 256;

std::string Sha256(const std::string& text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return {digest.begin(), digest.end()};
}

}  // namespace

absl::StatusOr<std::optional<nlohmann::json>> Reviews::Ask(const nlohmann::json& spec) {
  const std::string body =
      kube::wire::Dump({{"apiVersion", kind_.group + "/v1"}, {"kind", kind_.kind}, {"spec", spec}});
  const std::string key = Sha256(body);
  {
    const absl::MutexLock lock(&mutex_);
    const auto known = answers_.find(key);
    if (known != answers_.end() && MonotonicNow() < known->second.expiry) {
      return known->second.status;
    }
  }
  const absl::StatusOr<Answer> answer = Send(body);
  if (answer.ok()) {
    Remember(key, *answer);
    return answer->status;
  }
  // Anyone can cause a review, so anyone could otherwise fill the log.
  const absl::MutexLock lock(&mutex_);
  if (MonotonicNow() >= quiet_until_ && !absl::IsCancelled(answer.status())) {
    quiet_until_ = MonotonicNow() + absl::Seconds(10);
    LogError("Cannot review a request to the HTTPS endpoint",
             {{"kind", kind_.kind}, {"err", answer.status().message()}});
  }
  return absl::UnavailableError(absl::StrCat("the ", kind_.kind, " failed; see the host's log"));
}

absl::StatusOr<Reviews::Answer> Reviews::Send(const std::string& body) {
  HAWSER_ASSIGN_OR_RETURN(const nlohmann::json reply, client_.Do({.verb = kube::Verb::kCreate,
                                                                  .group = kind_.group,
                                                                  .resource = kind_.resource,
                                                                  .body = body,
                                                                  .timeout = kReviewTimeout}));
  const nlohmann::json& status = kube::wire::At(reply, {"status"});
  if (const nlohmann::json& verdict = kube::wire::At(status, {kind_.verdict.c_str()});
      verdict.is_boolean() && verdict.get<bool>()) {
    return Answer{std::optional<nlohmann::json>(std::in_place, status),
                  MonotonicNow() + kind_.yes_ttl};
  }
  return Answer{std::nullopt, MonotonicNow() + kind_.no_ttl};
}

void Reviews::Remember(const std::string& key, const Answer& answer) {
  const absl::Time now = MonotonicNow();
  const absl::MutexLock lock(&mutex_);
  std::erase_if(answers_, [&](const auto& entry) { return entry.second.expiry <= now; });
  if (answers_.size() >= kAnswersKept) {
    // Refusals go first, so that a stream of bad tokens does not push out the good ones.
    const auto worth = [](const auto& entry) {
      return std::pair(entry.second.status.has_value(), entry.second.expiry);
    };
    answers_.erase(
        std::min_element(answers_.begin(), answers_.end(),
                         [&](const auto& a, const auto& b) { return worth(a) < worth(b); }));
  }
  answers_.insert_or_assign(key, answer);
}

std::vector<std::string> JsonStrings(const nlohmann::json& value) {
  std::vector<std::string> strings;
  if (!value.is_array()) return strings;
  for (const nlohmann::json& item : value) strings.push_back(kube::wire::TextAt(item, {}));
  return strings;
}

}  // namespace hawser::serving
