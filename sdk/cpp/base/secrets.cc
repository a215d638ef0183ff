#include "hawser/base/secrets.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"

namespace hawser {
namespace {

constexpr size_t kShortestSecret = 6;
constexpr size_t kSecretsKept = 256;

struct SecretList {
  absl::Mutex mutex;
  std::deque<std::string> values ABSL_GUARDED_BY(mutex);
};

// Never destroyed: threads may log while the process exits.
SecretList& Secrets() {
  static auto* const secrets = new SecretList;
  return *secrets;
}

}  // namespace

void RegisterSecret(absl::string_view secret) {
  if (secret.size() < kShortestSecret) return;
  SecretList& secrets = Secrets();
  const absl::MutexLock lock(&secrets.mutex);
  std::erase(secrets.values, secret);
  secrets.values.emplace_back(secret);
  if (secrets.values.size() > kSecretsKept) secrets.values.pop_front();
}

std::string Redact(absl::string_view text) {
  // All are found before any is replaced, so that one secret inside another leaves no remnant.
  std::vector<std::pair<size_t, size_t>> found;
  {
    SecretList& secrets = Secrets();
    const absl::ReaderMutexLock lock(&secrets.mutex);
    for (const std::string& secret : secrets.values) {
      for (size_t at = text.find(secret); at != absl::string_view::npos;
           at = text.find(secret, at + 1)) {
        found.emplace_back(at, at + secret.size());
      }
    }
  }
  std::sort(found.begin(), found.end());
  std::string out;
  size_t done = 0;
  for (const auto& [begin, end] : found) {
    if (begin >= done) absl::StrAppend(&out, text.substr(done, begin - done), "[redacted]");
    done = std::max(done, end);
  }
  absl::StrAppend(&out, text.substr(done));
  return out;
}

}  // namespace hawser
