#pragma once

#include <cstddef>
#include <string>

namespace hawser {

// Cuts a longer text to `max_bytes` or fewer, between characters, and ends it with "...". Redact
// first, or part of a secret could stay. REQUIRES: `max_bytes` is 6 or more.
inline void Shorten(std::string& text, size_t max_bytes) {
  if (text.size() <= max_bytes) return;
  size_t size = max_bytes - 3;
  for (int back = 0; back < 3 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U;
       ++back) {
    --size;
  }
  text.replace(size, std::string::npos, "...");
}

}  // namespace hawser
