// The forms of Google Cloud's names. What passes holds no character that a list filter would read
// as a pattern.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace hawser::gcp {

// Of a resource, a zone or a network tag.
bool IsName(absl::string_view text);
inline constexpr absl::string_view kNotAName =
    "must be a name of at most 63 lower-case letters, digits and -, which starts with a letter";

// An id, with or without a "domain:" before it, or a number.
bool IsProject(absl::string_view text);
bool IsZone(absl::string_view text);
std::string RegionOf(absl::string_view zone);

// An http or https URL with no password.
bool IsHttpUrl(absl::string_view text);

// What follows the last "/".
std::string NameOf(absl::string_view link);

}  // namespace hawser::gcp
