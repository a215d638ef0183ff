#include "hawser/base/secrets.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/synchronization/mutex.h"

namespace hawser {
namespace {

constexpr size_t kShortestSecret = 6;
constexpr size_t kLongestSecret = size_t{16} << 10;
// The first come from the config, and are in use for as long as the process runs. Most later ones
// are tokens, which expire.
constexpr size_t kFirstSecretsKept = 64;
constexpr size_t kLatestSecretsKept = 256;
// A secret that has been cut short is still known by this much of its start.
constexpr size_t kTellingPrefix = 16;

// The secret itself comes first.
using Spellings = std::vector<std::string>;

struct SecretList {
  absl::Mutex mutex;
  std::deque<Spellings> values ABSL_GUARDED_BY(mutex);
};

// Never destroyed: threads may log while the process exits.
SecretList& Secrets() {
  static auto* const secrets = new SecretList;
  return *secrets;
}

std::string AsInUrl(absl::string_view text) {
  std::string out;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      out += c;
    } else {
      absl::StrAppendFormat(&out, "%%%02X", static_cast<unsigned char>(c));
    }
  }
  return out;
}

std::string AsInForm(absl::string_view text) {
  return absl::StrReplaceAll(AsInUrl(text), {{"%20", "+"}});
}

std::string AsInQuotes(absl::string_view text) {
  return absl::StrReplaceAll(
      text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\r", "\\r"}, {"\t", "\\t"}});
}

// A server that repeats a request repeats the secret as it was sent. It may be encoded twice: in
// the text that a signature covers, or in JSON that a message then quotes.
Spellings SpellingsOf(absl::string_view secret) {
  Spellings all = {std::string(secret)};
  for (const auto encode : {AsInUrl, AsInForm, AsInQuotes}) {
    std::string once = encode(secret);
    if (std::find(all.begin(), all.end(), once) != all.end()) continue;
    all.push_back(encode(once));
    all.push_back(std::move(once));
  }
  return all;
}

void FindSpelling(absl::string_view text, absl::string_view spelling,
                  std::vector<std::pair<size_t, size_t>>& found) {
  const absl::string_view start = spelling.substr(0, kTellingPrefix);
  const size_t others = found.size();
  for (size_t at = text.find(start); at != absl::string_view::npos;) {
    const auto* const stop =
        std::mismatch(text.begin() + at, text.end(), spelling.begin(), spelling.end()).first;
    const auto end = static_cast<size_t>(stop - text.begin());
    if (found.size() > others && at <= found.back().second) {
      found.back().second = end;
    } else {
      found.emplace_back(at, end);
    }
    // The next may begin inside this one's tail.
    at = text.find(start, end - start.size() + 1);
  }
}

}  // namespace

void RegisterSecret(absl::string_view secret) {
  if (secret.size() < kShortestSecret) return;
  secret = secret.substr(0, kLongestSecret);
  Spellings spellings = SpellingsOf(secret);
  SecretList& secrets = Secrets();
  const absl::MutexLock lock(&secrets.mutex);
  std::deque<Spellings>& values = secrets.values;
  const auto known = std::find(values.begin(), values.end(), spellings);
  if (known != values.end()) {
    if (std::cmp_less(known - values.begin(), kFirstSecretsKept)) return;
    values.erase(known);
  }
  values.push_back(std::move(spellings));
  if (values.size() > kFirstSecretsKept + kLatestSecretsKept) {
    values.erase(values.begin() + kFirstSecretsKept);
  }
}

std::string Redact(absl::string_view text) {
  // All are found before any is replaced, so that one secret inside another leaves no remnant.
  std::vector<std::pair<size_t, size_t>> found;
  {
    SecretList& secrets = Secrets();
    const absl::ReaderMutexLock lock(&secrets.mutex);
    for (const Spellings& spellings : secrets.values) {
      for (const std::string& spelling : spellings) FindSpelling(text, spelling, found);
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
