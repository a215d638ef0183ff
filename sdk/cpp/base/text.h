// Makes any bytes safe to show or to send as text.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace hawser {

// Each byte that is not part of valid UTF-8 becomes U+FFFD. Protobuf strings, JSON and Prometheus
// labels all need this.
std::string ToValidUtf8(absl::string_view bytes);

// One line: control characters, line separators and invalid bytes become escapes such as \n and
// \xff. Other text stays as it is.
std::string EscapeControls(absl::string_view bytes);

// The same in double quotes, with quotes and backslashes escaped too.
std::string Quoted(absl::string_view bytes);

// Quoted(), cut short after 200 bytes: for input that an error repeats.
std::string QuotedExcerpt(absl::string_view bytes);

// Turns each %XX into its byte.
std::string PercentDecode(absl::string_view text);

// Appends a code point as UTF-8.
void AppendUtf8(char32_t code, std::string* out);

}  // namespace hawser
