// The API server's rules for names, so that a plugin's mistake is caught before it fails a write.
#pragma once

#include "absl/strings/string_view.h"

namespace hawser::kube {

// Lower-case labels joined by dots, at most 253 bytes.
bool IsDnsSubdomain(absl::string_view text);
// The key of a label or annotation, a finalizer or a condition's type: "name" or "domain/name".
bool IsQualifiedName(absl::string_view text);
// May be empty.
bool IsLabelValue(absl::string_view text);
// The reason of an Event or condition, such as "QuotaExceeded".
bool IsReason(absl::string_view text);

}  // namespace hawser::kube
