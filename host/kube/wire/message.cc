#include "host/kube/wire/message.h"

namespace hawser::kube::wire {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

Scan TakeVarint(const char*& next, const char* end, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (next == end) return Scan::kIncomplete;
    const auto byte = static_cast<uint8_t>(*next++);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return Scan::kOk;
  }
  return Scan::kMalformed;
}

}  // namespace

Scan TakeFieldHeader(absl::string_view& bytes, FieldHeader& header) {
  const char* next = bytes.data();
  const char* end = next + bytes.size();
  uint64_t tag = 0;
  Scan scan = TakeVarint(next, end, tag);
  if (scan != Scan::kOk) return scan;
  header = {.number = tag >> 3};
  if (header.number == 0) return Scan::kMalformed;
  switch (tag & 7) {
    case kVarint:
      header.is_varint = true;
      scan = TakeVarint(next, end, header.varint);
      break;
    case kBytes:
      header.is_bytes = true;
      scan = TakeVarint(next, end, header.size);
      break;
    case kFixed64:
      header.size = 8;
      break;
    case kFixed32:
      header.size = 4;
      break;
    default:
      return Scan::kMalformed;
  }
  if (scan == Scan::kOk) bytes.remove_prefix(next - bytes.data());
  return scan;
}

absl::string_view Field::bytes() const {
  if (!header_.is_bytes) *malformed_ = true;
  return bytes_;
}

Message Field::message() const { return {bytes(), *malformed_}; }

int64_t Field::int64() const {
  if (!header_.is_varint) *malformed_ = true;
  return static_cast<int64_t>(header_.varint);
}

Message::Iterator& Message::Iterator::operator++() {
  FieldHeader& header = field_.header_;
  if (rest_.empty()) {
    header.number = 0;
  } else if (TakeFieldHeader(rest_, header) != Scan::kOk || header.size > rest_.size()) {
    header.number = 0;
    *field_.malformed_ = true;
  } else {
    field_.bytes_ = {rest_.data(), header.size};
    rest_.remove_prefix(header.size);
  }
  return *this;
}

absl::string_view Message::Bytes(uint64_t number) const {
  absl::string_view found;
  for (const Field& field : *this) {
    if (field.number() == number) found = field.bytes();
  }
  return found;
}

int64_t Message::Int64(uint64_t number) const {
  int64_t found = 0;
  for (const Field& field : *this) {
    if (field.number() == number) found = field.int64();
  }
  return found;
}

}  // namespace hawser::kube::wire
