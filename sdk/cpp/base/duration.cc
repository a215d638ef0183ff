#include "hawser/base/duration.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/text.h"

namespace hawser {
namespace {

// Go counts nanoseconds in an int64.
constexpr absl::uint128 kNanosLimit = uint64_t{1} << 63;

absl::string_view TakePrefix(absl::string_view& text, size_t size) {
  const absl::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<uint64_t> NanosPerUnit(absl::string_view unit) {
  constexpr std::array<std::pair<absl::string_view, uint64_t>, 8> kUnits = {{
      {"ns", 1},
      {"us", 1'000},
      {"\u00b5s", 1'000},
      {"\u03bcs", 1'000},
      {"ms", 1'000'000},
      {"s", 1'000'000'000},
      {"m", 60'000'000'000},
      {"h", 3'600'000'000'000},
  }};
  for (const auto& [name, nanos] : kUnits) {
    if (name == unit) return nanos;
  }
  return std::nullopt;
}

// Takes one term, such as "1.5h".
std::optional<absl::uint128> TakeDurationTerm(absl::string_view& text) {
  const absl::string_view whole = TakePrefix(text, text.find_first_not_of("0123456789"));
  absl::string_view fraction;
  if (absl::ConsumePrefix(&text, ".")) {
    fraction = TakePrefix(text, text.find_first_not_of("0123456789"));
  }
  const auto unit = NanosPerUnit(TakePrefix(text, text.find_first_of(".0123456789")));
  if (!unit.has_value() || (whole.empty() && fraction.empty())) return std::nullopt;

  absl::uint128 count = 0;
  for (const char digit : whole) count = std::min((count * 10) + (digit - '0'), kNanosLimit + 1);
  absl::uint128 numerator = 0;
  absl::uint128 denominator = 1;
  for (const char digit : fraction.substr(0, 20)) {
    numerator = (numerator * 10) + (digit - '0');
    denominator *= 10;
  }
  return (count * *unit) + (numerator * *unit / denominator);
}

}  // namespace

absl::StatusOr<absl::Duration> ParseGoDuration(absl::string_view text) {
  absl::string_view rest = text;
  const bool negative = absl::ConsumePrefix(&rest, "-");
  if (!negative) absl::ConsumePrefix(&rest, "+");
  if (rest == "0") return absl::ZeroDuration();
  absl::uint128 total = 0;
  while (true) {
    const std::optional<absl::uint128> term = TakeDurationTerm(rest);
    if (!term.has_value()) {
      return absl::InvalidArgumentError(
          absl::StrCat(QuotedExcerpt(text), " is not a duration, such as 90s, 1m30s or 1.5h"));
    }
    total += *term;
    if (total > (negative ? kNanosLimit : kNanosLimit - 1)) {
      return absl::InvalidArgumentError(
          absl::StrCat(QuotedExcerpt(text), " is too long a duration"));
    }
    if (rest.empty()) break;
  }
  const uint64_t nanos = absl::Uint128Low64(total);
  return absl::Nanoseconds(static_cast<int64_t>(negative ? 0 - nanos : nanos));
}

}  // namespace hawser
