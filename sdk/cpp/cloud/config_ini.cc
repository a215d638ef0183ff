#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "hawser/cloud/config_file.h"

namespace hawser::cloud {
namespace {

class IniParser {
 public:
  explicit IniParser(absl::string_view text) : text_(text) {}

  ConfigFile Parse() && {
    while (file_.mistakes.size() < kMaxConfigMistakes && NextLine()) {
      if (AtEnd()) continue;
      const int first_line = line_;
      const absl::Status status = Take("[") ? Heading() : Setting();
      if (!status.ok()) file_.mistakes.push_back({first_line, std::string(status.message())});
      if (file_.entries.size() > kMaxConfigEntries) {
        file_.mistakes.push_back({line_, absl::StrCat("more than ", kMaxConfigEntries, " keys")});
        break;
      }
    }
    return std::move(file_);
  }

 private:
  bool NextLine() {
    if (text_.empty()) return false;
    rest_ = text_.substr(0, text_.find('\n'));
    text_.remove_prefix(std::min(text_.size(), rest_.size() + 1));
    ++line_;
    return true;
  }

  // These three skip white space first.
  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty() || rest_[0] == ';' || rest_[0] == '#';
  }
  bool Take(absl::string_view token) { return !AtEnd() && absl::ConsumePrefix(&rest_, token); }
  absl::StatusOr<std::string> Name(absl::string_view what) {
    if (AtEnd() || !absl::ascii_isalpha(rest_[0])) {
      return Unexpected(absl::StrCat("the name of ", what, " must start with a letter"));
    }
    std::string name;
    while (!rest_.empty() && (absl::ascii_isalnum(rest_[0]) || rest_[0] == '-')) name += Next();
    if (absl::StartsWith(rest_, "_") || absl::StartsWith(rest_, ".")) {
      return Unexpected(absl::StrCat("the name of ", what, " may hold only letters, digits and -"));
    }
    return name;
  }

  char Next() {
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  }

  [[nodiscard]] absl::Status Unexpected(absl::string_view message) const {
    // Pasted from a web page, and invisible in an editor.
    const bool no_break_space = absl::StartsWith(rest_, "\xc2\xa0");
    return absl::InvalidArgumentError(
        absl::StrCat(message, no_break_space ? " (found a no-break space)" : ""));
  }

  absl::Status Heading() {
    // The keys under a broken heading are checked, but belong nowhere.
    seen_heading_ = true;
    section_.reset();
    ConfigEntry heading = {.line = line_};
    HAWSER_ASSIGN_OR_RETURN(heading.section, Name("a section"));
    if (Take("\"")) {
      HAWSER_RETURN_IF_ERROR(AppendQuoted(heading.subsection));
      if (heading.subsection.empty()) return Unexpected("the name in quotes is empty");
    }
    // Each key keeps a copy.
    if (heading.section.size() + heading.subsection.size() > kMaxConfigNameBytes) {
      return Unexpected(absl::StrCat("a heading is longer than ", kMaxConfigNameBytes, " bytes"));
    }
    if (!Take("]")) return Unexpected(R"(expected [Section] or [Section "name"])");
    if (!AtEnd()) return Unexpected("only a comment may follow a section's heading");
    file_.entries.push_back(heading);
    section_ = std::move(heading);
    return absl::OkStatus();
  }

  absl::Status Setting() {
    ConfigEntry entry = section_.value_or(ConfigEntry());
    entry.line = line_;
    HAWSER_ASSIGN_OR_RETURN(entry.key, Name("a key"));
    if (Take("=")) {
      absl::StatusOr<std::string> value = Value();
      if (!value.ok()) return Annotate(value.status(), entry.key);
      entry.value = *std::move(value);
    } else if (!AtEnd()) {
      return Unexpected("expected key = value");
    }
    if (!seen_heading_) return Unexpected("a key comes before any [Section]");
    if (section_.has_value()) file_.entries.push_back(std::move(entry));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Value() {
    std::string value;
    size_t kept = 0;  // Without the white space at its end, unless that is in quotes.
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    while (!rest_.empty() && rest_[0] != ';' && rest_[0] != '#') {
      const char c = Next();
      if (c == '"') {
        HAWSER_RETURN_IF_ERROR(AppendQuoted(value));
      } else if (c != '\\') {
        value += c;
        if (absl::ascii_isspace(c)) continue;
      } else if (rest_.empty()) {
        NextLine();
        continue;
      } else if (rest_[0] == '"') {
        value += Next();
      } else {
        return Unexpected(R"(a backslash must be written as \\ inside double quotes)");
      }
      kept = value.size();
    }
    value.resize(kept);
    return value;
  }

  // Reads up to and including the closing quote.
  absl::Status AppendQuoted(std::string& out) {
    while (!rest_.empty()) {
      const char c = Next();
      if (c == '"') return absl::OkStatus();
      if (c != '\\') {
        out += c;
        continue;
      }
      if (rest_.empty()) break;
      const size_t escape = absl::string_view("\\\"nt").find(Next());
      if (escape == absl::string_view::npos) {
        return Unexpected(R"(the escapes in quotes are \\, \", \n and \t)");
      }
      out += "\\\"\n\t"[escape];
    }
    return Unexpected("a double quote is not closed");
  }

  absl::string_view text_;
  absl::string_view rest_;  // Of the current line.
  int line_ = 0;
  bool seen_heading_ = false;
  std::optional<ConfigEntry> section_;
  ConfigFile file_;
};

}  // namespace

ConfigFile ParseIni(absl::string_view text) {
  const absl::StatusOr<std::string> clean = NormalizeText(text);
  if (!clean.ok()) return {.mistakes = {{0, std::string(clean.status().message())}}};
  return IniParser(*clean).Parse();
}

}  // namespace hawser::cloud
