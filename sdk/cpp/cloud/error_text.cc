#include "hawser/cloud/error_text.h"

#include "hawser/base/secrets.h"
#include "hawser/base/text.h"

namespace hawser::cloud {

std::string ErrorText(absl::string_view words) {
  constexpr size_t kMaxBytes = 700;
  // Redacted before it is cut or escaped, or part of a secret could stay.
  return EscapeControls(Redact(words).substr(0, kMaxBytes));
}

}  // namespace hawser::cloud
