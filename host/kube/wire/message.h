// Reads protobuf in place. Generated code would copy every string, keep the fields that we do not
// declare, and need a list to be whole before it starts.
//
//   for (const Field& field : message) {
//     if (field.number() == 1) name = field.text();
//   }
#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace hawser::kube::wire {

enum class Scan : uint8_t { kOk, kIncomplete, kMalformed };

// What comes before a field's bytes.
struct FieldHeader {
  uint64_t number = 0;
  bool is_varint = false;
  bool is_bytes = false;
  uint64_t varint = 0;
  uint64_t size = 0;  // Of what follows.
};

// Removes a header from the front of `bytes`, if the result is kOk.
Scan TakeFieldHeader(absl::string_view& bytes, FieldHeader& header);

class Message;

// Reading a field as another type than it has marks the input as malformed.
class Field {
 public:
  [[nodiscard]] uint64_t number() const { return header_.number; }
  [[nodiscard]] absl::string_view bytes() const;
  [[nodiscard]] std::string text() const { return std::string(bytes()); }
  [[nodiscard]] Message message() const;
  [[nodiscard]] int64_t int64() const;
  [[nodiscard]] int32_t int32() const { return static_cast<int32_t>(int64()); }
  [[nodiscard]] bool boolean() const { return int64() != 0; }

 private:
  friend class Message;
  FieldHeader header_;
  absl::string_view bytes_;
  bool* malformed_ = nullptr;
};

// A view of one encoded message. A fault anywhere in it ends the loop that meets it and sets
// `malformed`, which the caller checks once at the end.
class Message {
 public:
  struct End {};
  class Iterator {
   public:
    Iterator(absl::string_view bytes, bool* malformed) : rest_(bytes) {
      field_.malformed_ = malformed;
      ++*this;
    }
    const Field& operator*() const { return field_; }
    Iterator& operator++();
    bool operator==(End /*end*/) const { return field_.number() == 0; }

   private:
    absl::string_view rest_;
    Field field_;
  };

  Message(absl::string_view bytes, bool& malformed) : bytes_(bytes), malformed_(&malformed) {}

  [[nodiscard]] Iterator begin() const { return {bytes_, malformed_}; }
  [[nodiscard]] static End end() { return {}; }

  // For small messages: the last field with this number, or an empty value.
  [[nodiscard]] absl::string_view Bytes(uint64_t number) const;
  [[nodiscard]] std::string Text(uint64_t number) const { return std::string(Bytes(number)); }
  [[nodiscard]] Message Child(uint64_t number) const { return {Bytes(number), *malformed_}; }
  [[nodiscard]] int64_t Int64(uint64_t number) const;
  [[nodiscard]] int32_t Int32(uint64_t number) const { return static_cast<int32_t>(Int64(number)); }

 private:
  absl::string_view bytes_;
  bool* malformed_;
};

}  // namespace hawser::kube::wire
