// Kubernetes' protobuf, written by hand.
#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"

namespace hawser::kube::encode {

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  return bytes + static_cast<char>(value);
}

inline std::string Int(int number, int64_t value) { return Varint(number << 3) + Varint(value); }

inline std::string Bytes(int number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

// A map's entry, or any message whose first two fields are strings.
inline std::string Pair(int number, const std::string& first, const std::string& second) {
  return Bytes(number, Bytes(1, first) + Bytes(2, second));
}

inline std::string Meta(const std::string& name, int version, const std::string& more = "") {
  return Bytes(1,
               Bytes(1, name) + Bytes(5, "uid-" + name) + Bytes(6, absl::StrCat(version)) + more);
}

inline std::string Wrap(const std::string& kind, const std::string& object) {
  return std::string("k8s\0", 4) + Pair(1, "v1", kind) + Bytes(2, object) + Bytes(3, "") +
         Bytes(4, "");
}

// `items` is a run of Bytes(2, object).
inline std::string NodeList(int version, const std::string& items, const std::string& next = "") {
  return Wrap("NodeList", Bytes(1, Bytes(2, absl::StrCat(version)) + Bytes(3, next)) + items);
}

inline std::string Frame(const std::string& payload) {
  std::string frame;
  for (const int shift : {24, 16, 8, 0})
    frame.push_back(static_cast<char>(payload.size() >> shift));
  return frame + payload;
}

inline std::string Event(const std::string& type, const std::string& object,
                         const std::string& kind = "Node") {
  return Frame(Bytes(1, type) + Bytes(2, Bytes(1, Wrap(kind, object))));
}

}  // namespace hawser::kube::encode
