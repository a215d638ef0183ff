#include "host/kube/wire/splitters.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/kube/wire/envelope.h"
#include "host/kube/wire/message.h"

namespace hawser::kube::wire {
namespace {

absl::Status ItemTooLarge() {
  return absl::DataLossError(absl::StrCat("an object is larger than ", kMaxItemBytes, " bytes"));
}

absl::Status MalformedList() { return absl::DataLossError("malformed protobuf list"); }

}  // namespace

absl::Status Splitter::Feed(absl::string_view bytes, ItemHandler handler) {
  const bool joined = !held_.empty();
  if (joined) bytes = held_.append(bytes.data(), bytes.size());
  while (!bytes.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const size_t taken, Step(bytes, handler));
    if (taken == 0) break;
    bytes.remove_prefix(taken);
  }
  if (joined) {
    held_.erase(0, held_.size() - bytes.size());
  } else {
    held_.assign(bytes.data(), bytes.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> FrameSplitter::Step(absl::string_view bytes, ItemHandler handler) {
  constexpr size_t kPrefix = 4;
  if (bytes.size() < kPrefix) return 0;
  size_t size = 0;
  for (const char byte : bytes.substr(0, kPrefix)) size = size << 8 | static_cast<uint8_t>(byte);
  if (size > kMaxItemBytes) return ItemTooLarge();
  if (bytes.size() < kPrefix + size) return 0;
  HAWSER_RETURN_IF_ERROR(handler(bytes.substr(kPrefix, size)));
  return kPrefix + size;
}

absl::StatusOr<size_t> LineSplitter::Step(absl::string_view bytes, ItemHandler handler) {
  const absl::string_view line = bytes.substr(0, bytes.find('\n'));
  if (line.size() > kMaxItemBytes) return ItemTooLarge();
  if (line.size() == bytes.size()) return 0;
  if (!absl::StripAsciiWhitespace(line).empty()) HAWSER_RETURN_IF_ERROR(handler(line));
  return line.size() + 1;
}

absl::StatusOr<size_t> ListSplitter::Step(absl::string_view bytes, ItemHandler handler) {
  if (place_ == Place::kMagic) {
    if (bytes.size() < kMagic.size()) return 0;
    if (!absl::StartsWith(bytes, kMagic)) return MalformedList();
    place_ = Place::kType;
    return kMagic.size();
  }
  absl::string_view rest = bytes;
  FieldHeader header;
  const Scan scan = TakeFieldHeader(rest, header);
  if (scan == Scan::kIncomplete) return 0;
  if (scan == Scan::kMalformed || (header.number <= 2 && !header.is_bytes)) return MalformedList();
  const size_t header_size = bytes.size() - rest.size();

  // The envelope's second field is the list: step into it, and do not wait for its end.
  if (place_ != Place::kInList && header.number == 2) {
    if (place_ != Place::kBeforeList || header.size == 0) return MalformedList();
    place_ = Place::kInList;
    list_bytes_left_ = header.size;
    return header_size;
  }
  if (header.size > kMaxItemBytes) return ItemTooLarge();
  const size_t size = header_size + header.size;
  if (place_ == Place::kInList && size > list_bytes_left_) return MalformedList();
  if (bytes.size() < size) return 0;
  HAWSER_RETURN_IF_ERROR(Take(header.number, rest.substr(0, header.size), handler));
  if (place_ == Place::kInList) {
    list_bytes_left_ -= size;
    if (list_bytes_left_ == 0) place_ = Place::kAfterList;
  }
  return size;
}

absl::Status ListSplitter::Take(uint64_t number, absl::string_view value, ItemHandler handler) {
  if (number == 2) return handler(value);
  if (number != 1) return absl::OkStatus();
  bool malformed = false;
  const Message message(value, malformed);
  if (place_ == Place::kInList) {
    meta_ = {.resource_version = message.Text(2), .next_page = message.Text(3)};
  } else if (place_ == Place::kType && message.Bytes(2) == kind_) {
    place_ = Place::kBeforeList;
  } else {
    return absl::DataLossError(absl::StrCat("the reply is not a ", kind_));
  }
  return malformed ? MalformedList() : absl::OkStatus();
}

absl::StatusOr<ListMeta> ListSplitter::Finish() const {
  if (place_ != Place::kAfterList || held_bytes() != 0) {
    return absl::DataLossError("the list is cut short");
  }
  if (meta_.resource_version.empty()) return absl::DataLossError("the list has no resourceVersion");
  return meta_;
}

}  // namespace hawser::kube::wire
