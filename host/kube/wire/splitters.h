// Cut a body into its items as the bytes arrive, holding little more than one item. An item's view
// lasts for the call that receives it. After an error a splitter must not be used again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::kube::wire {

inline constexpr size_t kMaxItemBytes = size_t{16} << 20;  // As in client-go.

using ItemHandler = absl::FunctionRef<absl::Status(absl::string_view item)>;

class Splitter {
 public:
  virtual ~Splitter() = default;

  // Passes on each item that `bytes` completes, and stops at the first error.
  absl::Status Feed(absl::string_view bytes, ItemHandler handler);
  [[nodiscard]] size_t held_bytes() const { return held_.size(); }

 private:
  // Handles what is at the front of `bytes` and returns its size, or zero if it is incomplete.
  virtual absl::StatusOr<size_t> Step(absl::string_view bytes, ItemHandler handler) = 0;

  std::string held_;
};

// A protobuf watch: each frame follows its length, in four bytes.
class FrameSplitter final : public Splitter {
  absl::StatusOr<size_t> Step(absl::string_view bytes, ItemHandler handler) override;
};

// A JSON watch: one event a line.
class LineSplitter final : public Splitter {
  absl::StatusOr<size_t> Step(absl::string_view bytes, ItemHandler handler) override;
};

struct ListMeta {
  std::string resource_version;
  std::string next_page;  // The continue token; empty on the last page.
};

// One page of a protobuf list.
class ListSplitter final : public Splitter {
 public:
  // `kind` is such as "NodeList".
  explicit ListSplitter(std::string kind) : kind_(std::move(kind)) {}

  // Fails unless the whole page has come: a short one must never pass for a smaller cluster.
  [[nodiscard]] absl::StatusOr<ListMeta> Finish() const;

 private:
  enum class Place : uint8_t { kMagic, kType, kBeforeList, kInList, kAfterList };

  absl::StatusOr<size_t> Step(absl::string_view bytes, ItemHandler handler) override;
  absl::Status Take(uint64_t number, absl::string_view value, ItemHandler handler);

  std::string kind_;
  Place place_ = Place::kMagic;
  uint64_t list_bytes_left_ = 0;
  ListMeta meta_;
};

}  // namespace hawser::kube::wire
