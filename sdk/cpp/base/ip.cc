#include "hawser/base/ip.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/text.h"

namespace hawser {
namespace {

using IpBytes = std::array<uint8_t, 16>;

std::optional<int> ReadDecimalUpTo(absl::string_view text, int limit) {
  if (text.empty()) return std::nullopt;
  int value = 0;
  for (const char c : text) {
    value = (value * 10) + (c - '0');
    if (!absl::ascii_isdigit(c) || value > limit) return std::nullopt;
  }
  return value;
}

std::optional<IpBytes> ReadIpv4(absl::string_view text) {
  const std::vector<absl::string_view> octets = absl::StrSplit(text, absl::MaxSplits('.', 3));
  if (octets.size() != 4) return std::nullopt;
  IpBytes bytes{};
  for (size_t i = 0; i < 4; ++i) {
    const std::optional<int> octet = ReadDecimalUpTo(octets[i], 255);
    if (!octet.has_value()) return std::nullopt;
    bytes[i] = static_cast<uint8_t>(*octet);
  }
  return bytes;
}

std::optional<IpBytes> ReadIpv6(absl::string_view text) {
  if (absl::StrContains(text, '\0')) return std::nullopt;
  std::string plain(text);
  if (absl::StrContains(text, '.')) {
    // inet_pton refuses leading zeros in the dotted part.
    const size_t start = text.rfind(':') + 1;
    const std::optional<IpBytes> v4 = ReadIpv4(text.substr(start));
    if (!v4.has_value()) return std::nullopt;
    const IpBytes& b = *v4;
    plain = absl::StrCat(text.substr(0, start), +b[0], ".", +b[1], ".", +b[2], ".", +b[3]);
  }
  IpBytes bytes{};
  if (inet_pton(AF_INET6, plain.c_str(), bytes.data()) != 1) return std::nullopt;
  return bytes;
}

// Turns ::ffff:a.b.c.d into a.b.c.d, and says whether it did.
bool UnmapIpv4(IpBytes& bytes) {
  constexpr std::array<uint8_t, 12> kPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (!std::equal(kPrefix.begin(), kPrefix.end(), bytes.begin())) return false;
  bytes = {bytes[12], bytes[13], bytes[14], bytes[15]};
  return true;
}

// The bits of byte `index` that lie after the prefix.
uint8_t HostBits(size_t index, int prefix_length) {
  return static_cast<uint8_t>(0xFF >>
                              std::clamp(prefix_length - (8 * static_cast<int>(index)), 0, 8));
}

}  // namespace

absl::StatusOr<IpAddress> IpAddress::Parse(absl::string_view text) {
  const bool v6 = absl::StrContains(text, ':');
  const std::optional<IpBytes> bytes = v6 ? ReadIpv6(text) : ReadIpv4(text);
  if (!bytes.has_value()) {
    return absl::InvalidArgumentError(absl::StrCat(QuotedExcerpt(text), " is not an IP address"));
  }
  IpAddress address;
  address.bytes_ = *bytes;
  address.v6_ = v6 && !UnmapIpv4(address.bytes_);
  return address;
}

bool IpAddress::is_unspecified() const { return bytes_ == IpBytes{}; }

bool IpAddress::is_loopback() const {
  constexpr IpBytes kV6Loopback = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  return v6_ ? bytes_ == kV6Loopback : bytes_[0] == 127;
}

std::string IpAddress::ToString() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(v6_ ? AF_INET6 : AF_INET, bytes_.data(), text.data(), text.size());
  const absl::string_view written = text.data();
  if (!v6_ || !absl::StrContains(written, '.')) return std::string(written);
  // The C library writes ::1:2 as ::0.1.0.2, which is not canonical.
  return absl::StrCat(written.substr(0, written.rfind(':') + 1),
                      absl::Hex((bytes_[12] << 8) | bytes_[13]), ":",
                      absl::Hex((bytes_[14] << 8) | bytes_[15]));
}

absl::string_view IpAddress::bytes() const {
  return {reinterpret_cast<const char*>(bytes_.data()), v6_ ? size_t{16} : size_t{4}};
}

IpAddress IpAddress::Next() const {
  IpAddress next = *this;
  for (size_t i = bytes().size(); i-- > 0;) {
    if (++next.bytes_[i] != 0) break;
  }
  return next;
}

absl::StatusOr<Cidr> Cidr::Parse(absl::string_view text) {
  const size_t slash = text.find('/');
  const absl::string_view address = text.substr(0, slash);
  const bool v6 = absl::StrContains(address, ':');
  const std::optional<IpBytes> bytes = v6 ? ReadIpv6(address) : ReadIpv4(address);
  const std::optional<int> length = ReadDecimalUpTo(text.substr(slash + 1), v6 ? 128 : 32);
  if (slash == absl::string_view::npos || !bytes.has_value() || !length.has_value()) {
    return absl::InvalidArgumentError(
        absl::StrCat(QuotedExcerpt(text), " is not a CIDR, such as 10.0.0.0/16"));
  }
  Cidr cidr;
  for (size_t i = 0; i < bytes->size(); ++i) {
    cidr.first_.bytes_[i] = static_cast<uint8_t>((*bytes)[i] & ~HostBits(i, *length));
  }
  const bool mapped = v6 && UnmapIpv4(cidr.first_.bytes_);
  cidr.first_.v6_ = v6 && !mapped;
  cidr.prefix_length_ = mapped ? *length - 96 : *length;
  return cidr;
}

IpAddress Cidr::last() const {
  IpAddress last = first_;
  for (size_t i = 0; i < first_.bytes().size(); ++i) last.bytes_[i] |= HostBits(i, prefix_length_);
  return last;
}

// Every IPv4 address sorts before every IPv6 address, so no range holds both.
bool Cidr::Contains(const IpAddress& address) const {
  return first_ <= address && address <= last();
}

bool Cidr::Contains(const Cidr& other) const {
  return prefix_length_ <= other.prefix_length_ && Contains(other.first_);
}

bool Cidr::Overlaps(const Cidr& other) const { return Contains(other) || other.Contains(*this); }

std::string Cidr::ToString() const { return absl::StrCat(first_.ToString(), "/", prefix_length_); }

}  // namespace hawser
