#pragma once

#include <compare>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace hawser::gcp {

// Names a Compute resource or, without `name`, its collection. The API spells one reference in many
// ways, so links are never compared as text, nor followed as they come.
struct Link {
  // Reads a whole URL on any host, or a partial one. `project` serves for one that names none.
  static std::optional<Link> Parse(absl::string_view text, absl::string_view project = "");

  // The zone's or region's name.
  [[nodiscard]] std::string Place() const;
  // "SCOPE/COLLECTION/NAME". It leaves out the project, which has both an id and a number.
  [[nodiscard]] std::string Key() const;
  // For a request's body.
  [[nodiscard]] std::string Reference() const;
  // For a request's URL, escaped.
  [[nodiscard]] std::string Path() const;

  auto operator<=>(const Link&) const = default;

  std::string project;
  // "global", "regions/REGION" or "zones/ZONE".
  std::string scope;
  std::string collection;
  std::string name;
};

// The Key() of a link in a reply; empty if it is none.
std::string KeyOf(absl::string_view text);

}  // namespace hawser::gcp
