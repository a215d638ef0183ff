#include "host/ctl/bundle/scrubber.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

#include "hawser/base/secrets.h"
#include "hawser/base/text.h"

namespace hawser::host::ctl {
namespace {

// Shorter values, such as "true", would take ordinary words with them.
constexpr size_t kShortestHidden = 6;
constexpr const char* kSensitiveWord =
    "(?:password|passwd|secret|token|credential|signature|(?:private|access|api)[-_.]?key)";

// In each, the first group stays and the rest goes.
const std::vector<std::unique_ptr<RE2>>& SecretPatterns() {
  static const auto* const patterns = [] {
    auto* made = new std::vector<std::unique_ptr<RE2>>;
    for (const std::string& pattern : {
             std::string(
                 R"((?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))"),
             std::string(R"((://)[^/\s@"]+:[^/\s"]*@)"),
             std::string(R"(\b((?:Bearer|Basic) )[\w.~+/=-]{12,})"),
             std::string(R"(()\beyJ[\w-]{8,}\.[\w.-]+)"),
             absl::StrCat("(?i)(", kSensitiveWord, R"re(s?(?:="?|": ?"))[^\s"&,;]+)re"),
         }) {
      made->push_back(std::make_unique<RE2>(pattern));
    }
    return made;
  }();
  return *patterns;
}

}  // namespace

void Scrubber::Hide(absl::string_view value) {
  value = absl::StripAsciiWhitespace(value);
  if (value.size() < kShortestHidden) return;
  values_.emplace(value);
  // An error may quote it, escaped and cut short.
  const std::string quoted = QuotedExcerpt(value);
  values_.insert(quoted.substr(1, quoted.rfind('"') - 1));
}

void Scrubber::HideArgument(absl::string_view argument) {
  if (!absl::StartsWith(argument, "-")) return Hide(argument);
  if (const size_t equals = argument.find('='); equals != absl::string_view::npos) {
    Hide(argument.substr(equals + 1));
  }
}

void Scrubber::HideIfSensitive(absl::string_view name, absl::string_view value) {
  static const RE2 sensitive(absl::StrCat("(?i)", kSensitiveWord));
  if (RE2::PartialMatch(std::string(name), sensitive)) Hide(value);
}

std::string Scrubber::Scrub(absl::string_view text) const {
  std::vector<std::pair<absl::string_view, absl::string_view>> replacements;
  for (const std::string& value : values_) replacements.emplace_back(value, "[redacted]");
  std::string clean = absl::StrReplaceAll(Redact(text), replacements);
  for (const auto& pattern : SecretPatterns())
    RE2::GlobalReplace(&clean, *pattern, "\\1[redacted]");
  return clean;
}

void Scrubber::ScrubStrings(Json& document) const {
  if (document.is_string()) document = Scrub(document.get_ref<const std::string&>());
  if (!document.is_structured()) return;
  for (Json& member : document) ScrubStrings(member);
}

}  // namespace hawser::host::ctl
