#include "host/controllers/ipam/blocks.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/str_cat.h"

namespace hawser::host {

Blocks::Blocks(const Cidr& range, int mask_size) : range_(range), mask_size_(mask_size) {}

uint64_t Blocks::count() const { return uint64_t{1} << (mask_size_ - range_.prefix_length()); }

// A block's number is the bits of its address between the range's prefix and its own.
Cidr Blocks::At(uint64_t index) const {
  std::string bytes(range_.first().bytes());
  for (int bit = mask_size_ - 1; bit >= range_.prefix_length(); --bit, index >>= 1) {
    if ((index & 1) != 0) bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | (0x80 >> (bit % 8)));
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(range_.is_v4() ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  return Cidr::Parse(absl::StrCat(text.data(), "/", mask_size_)).value();
}

uint64_t Blocks::IndexOf(const IpAddress& address) const {
  const absl::string_view bytes = address.bytes();
  uint64_t index = 0;
  for (int bit = range_.prefix_length(); bit < mask_size_; ++bit) {
    index = (index << 1) | ((static_cast<uint8_t>(bytes[bit / 8]) >> (7 - (bit % 8))) & 1);
  }
  return index;
}

bool Blocks::IsBlock(const Cidr& cidr) const {
  return cidr.prefix_length() == mask_size_ && range_.Contains(cidr);
}

std::optional<Blocks::Run> Blocks::Under(const Cidr& cidr) const {
  if (cidr.Contains(range_)) return Run{0, count()};
  if (!range_.Contains(cidr)) return std::nullopt;
  return Run{IndexOf(cidr.first()), IndexOf(cidr.last()) + 1};
}

uint64_t Blocks::CountUnder(const std::vector<Cidr>& cidrs) const {
  std::vector<Run> runs;
  for (const Cidr& cidr : cidrs) {
    if (const std::optional<Run> run = Under(cidr)) runs.push_back(*run);
  }
  std::sort(runs.begin(), runs.end());
  uint64_t total = 0;
  uint64_t counted_to = 0;
  for (const Run& run : runs) {
    if (run.end <= counted_to) continue;
    total += run.end - std::max(run.begin, counted_to);
    counted_to = run.end;
  }
  return total;
}

}  // namespace hawser::host
