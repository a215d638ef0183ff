// The values of flags, read as Go's strconv and encoding/csv read them.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

#include "hawser/base/duration.h"
#include "hawser/base/flags.h"
#include "hawser/base/status.h"

namespace hawser {
namespace {

// Takes a prefix such as "0x", and returns the base.
int TakeIntegerBase(absl::string_view& text) {
  if (text.size() < 2 || text[0] != '0') return 10;
  const char letter = absl::ascii_tolower(text[1]);
  if (letter != 'x' && letter != 'o' && letter != 'b') return 8;
  text.remove_prefix(2);
  if (letter == 'x') return 16;
  return letter == 'o' ? 8 : 2;
}

// Takes one field, up to the comma that follows it.
absl::StatusOr<std::string> TakeCsvField(absl::string_view& text) {
  if (!absl::ConsumePrefix(&text, "\"")) {
    const absl::string_view field = text.substr(0, text.find(','));
    text.remove_prefix(field.size());
    if (absl::StrContains(field, '\n')) return absl::InvalidArgumentError("must be one line");
    if (absl::StrContains(field, '"')) {
      return absl::InvalidArgumentError("a quote may only enclose a whole entry");
    }
    return std::string(field);
  }
  std::string field;
  while (true) {
    const size_t quote = text.find('"');
    if (quote == absl::string_view::npos)
      return absl::InvalidArgumentError("a quote is not closed");
    field.append(text.data(), quote);
    text.remove_prefix(quote + 1);
    if (!absl::ConsumePrefix(&text, "\"")) break;
    field += '"';
  }
  if (text.empty() || text.front() == ',') return field;
  return absl::InvalidArgumentError("a quote may only enclose a whole entry");
}

}  // namespace

absl::Status ParseFlagValue(absl::string_view text, bool* value) {
  const auto is_one_of = [&](std::initializer_list<absl::string_view> words) {
    return std::find(words.begin(), words.end(), text) != words.end();
  };
  const bool yes = is_one_of({"1", "t", "T", "true", "TRUE", "True"});
  if (!yes && !is_one_of({"0", "f", "F", "false", "FALSE", "False"})) {
    return absl::InvalidArgumentError("must be true or false");
  }
  *value = yes;
  return absl::OkStatus();
}

absl::Status ParseFlagValue(absl::string_view text, int64_t* value) {
  const auto invalid = [] { return absl::InvalidArgumentError("must be a whole number"); };
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");
  if (absl::StartsWith(text, "_") || absl::EndsWith(text, "_") || absl::StrContains(text, "__")) {
    return invalid();
  }
  const auto base = static_cast<uint64_t>(TakeIntegerBase(text));
  if (text.empty()) return invalid();
  const uint64_t limit = (uint64_t{1} << 63) - (negative ? 0 : 1);
  uint64_t magnitude = 0;
  for (const char c : text) {
    if (c == '_') continue;
    const uint64_t digit = absl::string_view("0123456789abcdef").find(absl::ascii_tolower(c));
    if (digit >= base) return invalid();
    if (magnitude > (limit - digit) / base) return absl::InvalidArgumentError("out of range");
    magnitude = (magnitude * base) + digit;
  }
  *value = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  return absl::OkStatus();
}

absl::Status ParseFlagValue(absl::string_view text, int* value) {
  int64_t wide = 0;
  HAWSER_RETURN_IF_ERROR(ParseFlagValue(text, &wide));
  if (wide < std::numeric_limits<int>::min() || wide > std::numeric_limits<int>::max()) {
    return absl::InvalidArgumentError("out of range");
  }
  *value = static_cast<int>(wide);
  return absl::OkStatus();
}

absl::Status ParseFlagValue(absl::string_view text, double* value) {
  const auto invalid = [] { return absl::InvalidArgumentError("must be a number"); };
  const std::string lower = absl::AsciiStrToLower(text);
  const bool hex = absl::StrContains(lower, 'x');
  const auto is_digit = [&](size_t i) {
    return i < lower.size() && (hex ? absl::ascii_isxdigit(lower[i]) || lower[i] == 'x'
                                    : absl::ascii_isdigit(lower[i]));
  };
  // strtod() is more lenient than Go about spaces, "nan(...)" and a missing binary exponent.
  if (lower.empty() || (hex && !absl::StrContains(lower, 'p'))) return invalid();
  for (size_t i = 0; i < lower.size(); ++i) {
    if (absl::ascii_isspace(lower[i]) || lower[i] == '(') return invalid();
    if (lower[i] == '_' && (i == 0 || !is_digit(i - 1) || !is_digit(i + 1))) return invalid();
  }
  const std::string plain = absl::StrReplaceAll(lower, {{"_", ""}});
  char* end = nullptr;
  errno = 0;
  const double parsed = std::strtod(plain.c_str(), &end);
  if (end != plain.c_str() + plain.size()) return invalid();
  if (errno == ERANGE && std::isinf(parsed)) return absl::InvalidArgumentError("out of range");
  *value = parsed;
  return absl::OkStatus();
}

absl::Status ParseFlagValue(absl::string_view text, absl::Duration* value) {
  const absl::StatusOr<absl::Duration> parsed = ParseGoDuration(text);
  if (!parsed.ok()) {
    return absl::InvalidArgumentError("must be a duration, such as 90s, 1m30s or 1.5h");
  }
  *value = *parsed;
  return absl::OkStatus();
}

absl::Status ParseFlagValue(absl::string_view text, std::string* value) {
  *value = std::string(text);
  return absl::OkStatus();
}

absl::Status ParseFlagValue(absl::string_view text, std::vector<std::string>* value) {
  // A YAML block scalar leaves a line end. Go drops any further line unread; here it is an error.
  while (absl::ConsumeSuffix(&text, "\n") || absl::ConsumeSuffix(&text, "\r")) {
  }
  std::vector<std::string> fields;
  for (bool more = !text.empty(); more; more = absl::ConsumePrefix(&text, ",")) {
    HAWSER_ASSIGN_OR_RETURN(std::string field, TakeCsvField(text));
    fields.push_back(std::move(field));
  }
  *value = std::move(fields);
  return absl::OkStatus();
}

}  // namespace hawser
