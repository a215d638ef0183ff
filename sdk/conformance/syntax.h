// Kubernetes's rules for names, written apart from the host's so that each checks the other.
#pragma once

#include <regex.h>

#include <string>

namespace hawser::conformance {

// A POSIX extended regular expression that must match the whole text.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  [[nodiscard]] bool Matches(const std::string& text) const;

 private:
  regex_t compiled_{};
};

// In lower case, and not an IP address.
bool IsDnsName(const std::string& text);
// The key of a label or annotation, a finalizer, a class or a condition's type.
bool IsKey(const std::string& text);
bool IsLabelValue(const std::string& text);
// Of an Event or a condition.
bool IsReason(const std::string& text);

// These compare as numbers where they can, since an IPv6 address has many spellings.
bool SameAddress(const std::string& a, const std::string& b);
bool SameCidr(const std::string& a, const std::string& b);

}  // namespace hawser::conformance
