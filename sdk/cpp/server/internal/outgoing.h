// Makes what leaves the plugin fit to send. A single string that is not UTF-8, as a cloud's error
// page may be, would make the host's parser drop the whole response.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace hawser::sdk::internal {

// Redacted, valid UTF-8, and cut to `max_bytes` between two characters.
std::string OutgoingText(absl::string_view text, size_t max_bytes);

// Makes every string valid UTF-8, redacts the text that is meant for people, and serialises.
std::string OutgoingBytes(google::protobuf::Message& message);

}  // namespace hawser::sdk::internal
