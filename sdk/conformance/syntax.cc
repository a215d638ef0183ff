#include "sdk/conformance/syntax.h"

#include <cstdlib>

#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"

namespace hawser::conformance {
namespace {

template <typename Value>
bool SameValue(const std::string& a, const std::string& b) {
  const absl::StatusOr<Value> first = Value::Parse(a);
  const absl::StatusOr<Value> second = Value::Parse(b);
  return first.ok() && second.ok() ? *first == *second : a == b;
}

}  // namespace

Pattern::Pattern(const std::string& expression) {
  const std::string whole = absl::StrCat("^(", expression, ")$");
  if (regcomp(&compiled_, whole.c_str(), REG_EXTENDED | REG_NOSUB) != 0) std::abort();
}

bool Pattern::Matches(const std::string& text) const {
  return text.find('\0') == std::string::npos &&
         regexec(&compiled_, text.c_str(), 0, nullptr, 0) == 0;
}

bool IsDnsName(const std::string& text) {
  static const Pattern name(R"([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)");
  return text.size() <= 253 && name.Matches(text) && !IpAddress::Parse(text).ok();
}

bool IsKey(const std::string& text) {
  const size_t slash = text.find('/');
  if (slash == std::string::npos) return !text.empty() && IsLabelValue(text);
  const std::string name = text.substr(slash + 1);
  return IsDnsName(text.substr(0, slash)) && !name.empty() && IsLabelValue(name);
}

bool IsLabelValue(const std::string& text) {
  static const Pattern value("([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?");
  return text.size() <= 63 && value.Matches(text);
}

bool IsReason(const std::string& text) {
  static const Pattern reason("[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?");
  return text.size() <= 128 && reason.Matches(text);
}

bool SameAddress(const std::string& a, const std::string& b) { return SameValue<IpAddress>(a, b); }

bool SameCidr(const std::string& a, const std::string& b) { return SameValue<Cidr>(a, b); }

}  // namespace hawser::conformance
