// Reading AWS's replies. Namespaces, order and unknown elements do not matter.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace pugi {
class xml_document;      // NOLINT(readability-identifier-naming): the library's name.
struct xml_node_struct;  // NOLINT(readability-identifier-naming)
}  // namespace pugi

namespace hawser::aws {

// An element, or the absence of one, which reads as empty. It keeps its document alive, and is
// cheap to copy. A path is child names joined by "/"; an empty one means the element itself.
class Xml {
 public:
  Xml() = default;
  // Returns the root element.
  static absl::StatusOr<Xml> Parse(absl::string_view text);

  [[nodiscard]] bool exists() const { return node_ != nullptr; }
  [[nodiscard]] absl::string_view name() const;
  [[nodiscard]] Xml Child(absl::string_view path) const;
  // The first element of this name at any depth.
  [[nodiscard]] Xml Descendant(absl::string_view name) const;

  [[nodiscard]] std::string Text(absl::string_view path = "") const;
  // Nullopt if it is absent or malformed.
  [[nodiscard]] std::optional<int> Integer(absl::string_view path) const;
  [[nodiscard]] std::optional<bool> Bool(absl::string_view path) const;

  // The entries of a list: its <item> or <member> elements.
  [[nodiscard]] std::vector<Xml> Items(absl::string_view path) const;
  // Text(`field`) of each of them.
  [[nodiscard]] std::vector<std::string> Texts(absl::string_view path,
                                               absl::string_view field = "") const;

 private:
  Xml(std::shared_ptr<const pugi::xml_document> document, pugi::xml_node_struct* node);

  std::shared_ptr<const pugi::xml_document> document_;
  pugi::xml_node_struct* node_ = nullptr;
};

}  // namespace hawser::aws
