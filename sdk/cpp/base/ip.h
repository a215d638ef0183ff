// IP addresses and ranges, compared as numbers and never as text.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser {

class IpAddress {
 public:
  // As Kubernetes reads one: IPv4 octets with leading zeros are decimal, and "::ffff:1.2.3.4" is
  // the IPv4 address. Spaces and zones are errors. The error quotes the text.
  static absl::StatusOr<IpAddress> Parse(absl::string_view text);

  [[nodiscard]] bool is_v4() const { return !v6_; }
  [[nodiscard]] bool is_unspecified() const;
  [[nodiscard]] bool is_loopback() const;
  // The canonical text.
  [[nodiscard]] std::string ToString() const;
  // In network order: 4 or 16 bytes.
  [[nodiscard]] absl::string_view bytes() const;
  // The address after this one. The last wraps to the first.
  [[nodiscard]] IpAddress Next() const;

  auto operator<=>(const IpAddress&) const = default;

 private:
  friend class Cidr;
  bool v6_ = false;
  std::array<uint8_t, 16> bytes_{};
};

class Cidr {
 public:
  // Host bits are cleared: "10.0.0.1/8" is 10.0.0.0/8. The error quotes the text.
  static absl::StatusOr<Cidr> Parse(absl::string_view text);

  [[nodiscard]] bool is_v4() const { return first_.is_v4(); }
  [[nodiscard]] const IpAddress& first() const { return first_; }
  [[nodiscard]] IpAddress last() const;
  [[nodiscard]] int prefix_length() const { return prefix_length_; }
  [[nodiscard]] bool Contains(const IpAddress& address) const;
  // Whether all of `other` lies inside.
  [[nodiscard]] bool Contains(const Cidr& other) const;
  [[nodiscard]] bool Overlaps(const Cidr& other) const;
  [[nodiscard]] std::string ToString() const;

  auto operator<=>(const Cidr&) const = default;

 private:
  IpAddress first_;
  int prefix_length_ = 0;
};

}  // namespace hawser
