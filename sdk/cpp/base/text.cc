#include "hawser/base/text.h"

#include <array>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

#include "hawser/base/secrets.h"

namespace hawser {
namespace {

struct Rune {
  char32_t code = 0;
  size_t size = 0;  // Zero if the bytes are not valid.
};

Rune FirstRune(absl::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC0 || lead > 0xF4) return {};
  const size_t size = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (bytes.size() < size) return {};
  char32_t code = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    const auto next = static_cast<uint8_t>(bytes[i]);
    if ((next & 0xC0) != 0x80) return {};
    code = (code << 6) | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kSmallest[size] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, size};
}

void AppendEscaped(absl::string_view bytes, bool quoted, std::string* out) {
  while (!bytes.empty()) {
    const auto [code, size] = FirstRune(bytes);
    if (code == '\n') {
      *out += "\\n";
    } else if (code == '\r') {
      *out += "\\r";
    } else if (code == '\t') {
      *out += "\\t";
    } else if (size == 0 || code < 0x20 || code == 0x7F) {
      absl::StrAppendFormat(out, "\\x%02x", static_cast<uint8_t>(bytes.front()));
    } else if ((code >= 0x80 && code < 0xA0) || code == 0x2028 || code == 0x2029) {
      absl::StrAppendFormat(out, "\\u%04x", static_cast<uint32_t>(code));
    } else {
      if (quoted && (code == '"' || code == '\\')) *out += '\\';
      out->append(bytes.data(), size);
    }
    bytes.remove_prefix(size == 0 ? 1 : size);
  }
}

}  // namespace

std::string ToValidUtf8(absl::string_view bytes) {
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t size = FirstRune(bytes).size;
    if (size == 0) AppendUtf8(0xFFFD, &out);
    out.append(bytes.data(), size);
    bytes.remove_prefix(size == 0 ? 1 : size);
  }
  return out;
}

std::string EscapeControls(absl::string_view bytes) {
  std::string out;
  AppendEscaped(bytes, /*quoted=*/false, &out);
  return out;
}

std::string Quoted(absl::string_view bytes) {
  std::string out = "\"";
  AppendEscaped(bytes, /*quoted=*/true, &out);
  out += '"';
  return out;
}

std::string QuotedExcerpt(absl::string_view bytes) {
  constexpr size_t kLimit = 200;
  // Redacted before it is cut, or part of a secret could stay.
  const std::string text = Redact(bytes);
  return absl::StrCat(Quoted(text.substr(0, kLimit)), text.size() > kLimit ? "..." : "");
}

std::string PercentDecode(absl::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      out += absl::HexStringToBytes(text.substr(i + 1, 2));
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

void AppendUtf8(char32_t code, std::string* out) {
  if (code < 0x80) {
    *out += static_cast<char>(code);
    return;
  }
  const int trailing = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  *out += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    *out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
  }
}

}  // namespace hawser
