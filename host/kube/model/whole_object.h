#pragma once

#include <string>

#include "absl/strings/str_cat.h"

#include "host/kube/model/objects.h"

namespace hawser::kube {

// A Node or Service as JSON, less its bulk: managedFields, and a Node's list of images.
struct WholeObject {
  std::string ns;  // Empty for a Node.
  std::string name;
  std::string uid;
  ResourceVersion version;
  std::string json;

  [[nodiscard]] std::string key() const { return absl::StrCat(ns, "/", name); }
  bool operator==(const WholeObject&) const = default;
};

}  // namespace hawser::kube
