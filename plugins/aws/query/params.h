#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace hawser::aws {

// The parameters of a call. Methods can be chained.
class Params {
 public:
  Params& Set(absl::string_view name, const absl::AlphaNum& value);
  Params& SetBool(absl::string_view name, bool value) {
    return Set(name, value ? "true" : "false");
  }
  Params& SetUnlessEmpty(absl::string_view name, absl::string_view value) {
    return value.empty() ? *this : Set(name, value);
  }

  // EC2's lists: NAME.1, NAME.2 ...
  template <typename Container>
  Params& SetList(absl::string_view name, const Container& values) {
    int index = 0;
    for (const auto& value : values) Set(absl::StrCat(name, ".", ++index), value);
    return *this;
  }

  // The other APIs' lists: NAME.member.1 ..., and "NAME=" for an empty one.
  template <typename Container>
  Params& SetMembers(absl::string_view name, const Container& values) {
    return values.empty() ? Set(name, "") : SetList(absl::StrCat(name, ".member"), values);
  }

  // An EC2 filter that matches any of `values` exactly: "*" and "?" are not wildcards. An empty
  // list would match everything, so do not make the call then.
  template <typename Container>
  Params& FilterAny(absl::string_view name, const Container& values) {
    const std::string filter = absl::StrCat("Filter.", ++filters_);
    Set(absl::StrCat(filter, ".Name"), name);
    int index = 0;
    for (const auto& value : values) Set(absl::StrCat(filter, ".Value.", ++index), Literal(value));
    return *this;
  }
  Params& Filter(absl::string_view name, absl::string_view value);

  // The request's body.
  [[nodiscard]] std::string Encode(absl::string_view action, absl::string_view version) const;

 private:
  static std::string Literal(absl::string_view value);

  std::string encoded_;
  int filters_ = 0;
};

}  // namespace hawser::aws
