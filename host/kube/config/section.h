#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/base/yaml.h"

namespace hawser::kube {

// A map in a kubeconfig. An absent or faulty member reads as empty, and the first fault is kept in
// `fault`, so that a reader goes straight through and checks once.
class Section {
 public:
  // `node` may be null. `folder` is where relative paths start.
  Section(const YamlNode* node, const std::filesystem::path& folder, absl::Status& fault)
      : node_(node), folder_(&folder), fault_(&fault) {}

  [[nodiscard]] const YamlNode* Find(absl::string_view key) const;
  [[nodiscard]] std::string Text(absl::string_view key) const;
  [[nodiscard]] bool Flag(absl::string_view key) const;
  [[nodiscard]] std::string Path(absl::string_view key) const;
  [[nodiscard]] std::string Base64(absl::string_view key) const;
  [[nodiscard]] Section Map(absl::string_view key) const;
  [[nodiscard]] std::vector<Section> Maps(absl::string_view key) const;
  // A list of strings, exactly as written.
  [[nodiscard]] std::vector<std::string> Texts(absl::string_view key) const;
  [[nodiscard]] std::vector<std::string> Keys() const;

  // Records "line N: KEY: ..." unless `status` is OK.
  void Check(absl::string_view key, const absl::Status& status) const;
  void Fail(absl::string_view key, absl::string_view problem) const;

 private:
  [[nodiscard]] std::span<const YamlNode> List(absl::string_view key, YamlNode::Kind of,
                                               absl::string_view problem) const;

  const YamlNode* node_;
  const std::filesystem::path* folder_;
  absl::Status* fault_;
};

}  // namespace hawser::kube
