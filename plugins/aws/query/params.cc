#include "plugins/aws/query/params.h"

#include <array>

#include "absl/strings/str_replace.h"

#include "hawser/http/url.h"

namespace hawser::aws {
namespace {

// Byte for byte as AWS's SDKs write a form.
std::string FormEscape(absl::string_view text) {
  return absl::StrReplaceAll(http::Escape(text), {{"%20", "+"}});
}

}  // namespace

Params& Params::Set(absl::string_view name, const absl::AlphaNum& value) {
  absl::StrAppend(&encoded_, "&", FormEscape(name), "=", FormEscape(value.Piece()));
  return *this;
}

Params& Params::Filter(absl::string_view name, absl::string_view value) {
  return FilterAny(name, std::array{value});
}

std::string Params::Encode(absl::string_view action, absl::string_view version) const {
  return absl::StrCat("Action=", action, "&Version=", version, encoded_);
}

std::string Params::Literal(absl::string_view value) {
  return absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}});
}

}  // namespace hawser::aws
