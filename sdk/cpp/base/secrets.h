// Keeps credentials out of text that leaves the process. Thread-safe.
#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace hawser {

// Marks a value as secret: call it wherever one is read. Logs and plugin results are redacted with
// these values. It is a safety net, and no licence to put a secret in a message. Values under six
// bytes are ignored, and only the first 64 and the 256 most recently registered are kept.
void RegisterSecret(absl::string_view secret);

// Returns `text` with each registered secret replaced by "[redacted]": also where it is encoded as
// in a URL or in JSON, or cut short.
std::string Redact(absl::string_view text);

}  // namespace hawser
