#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/files.h"
#include "hawser/base/yaml.h"
#include "hawser/cloud/config_file.h"

namespace hawser::cloud {
namespace {

using Kind = YamlNode::Kind;

// `place` has the section and subsection that `map` stands for.
void Flatten(const YamlNode& map, ConfigEntry place, ConfigFile& file);

void FlattenMember(const YamlNode& node, ConfigEntry entry, ConfigFile& file) {
  if (file.entries.size() > kMaxConfigEntries || file.mistakes.size() >= kMaxConfigMistakes) return;
  entry.line = node.line;
  if (entry.section.size() + entry.key.size() > kMaxConfigNameBytes) {
    file.mistakes.push_back(
        {node.line, absl::StrCat("a key is longer than ", kMaxConfigNameBytes, " bytes")});
  } else if (node.kind == Kind::kScalar) {
    entry.value = node.text;
    file.entries.push_back(entry);
  } else if (node.kind == Kind::kMap) {
    const std::string path =
        absl::StrCat(entry.section, entry.section.empty() ? "" : ".", entry.key);
    Flatten(node, {.line = node.line, .section = path, .subsection = entry.subsection}, file);
  } else if (node.kind == Kind::kList) {
    entry.listed = true;
    int index = 0;
    for (const YamlNode& item : node.items) {
      ConfigEntry each = entry;
      if (item.kind == Kind::kMap) {
        absl::StrAppend(&each.subsection, each.subsection.empty() ? "" : ".", ++index);
      }
      FlattenMember(item, each, file);
    }
  }
}

void Flatten(const YamlNode& map, ConfigEntry place, ConfigFile& file) {
  if (!place.section.empty()) file.entries.push_back(place);
  for (const YamlNode& member : map.items) {
    place.key = std::string(absl::StripAsciiWhitespace(member.key));
    if (!place.key.empty()) FlattenMember(member, place, file);
  }
}

}  // namespace

ConfigFile ParseYamlConfig(absl::string_view text) {
  const absl::StatusOr<std::string> clean = NormalizeText(text);
  if (!clean.ok()) return {.mistakes = {{0, std::string(clean.status().message())}}};
  const absl::StatusOr<YamlNode> root = ParseYaml(*clean);
  if (!root.ok()) return {.mistakes = {{0, std::string(root.status().message())}}};
  if (root->kind != Kind::kMap && root->kind != Kind::kNull) {
    return {.mistakes = {{root->line, "expected a map of keys to values"}}};
  }
  ConfigFile file;
  Flatten(*root, {}, file);
  if (file.entries.size() > kMaxConfigEntries) {
    file.mistakes.push_back({0, absl::StrCat("more than ", kMaxConfigEntries, " keys")});
  }
  return file;
}

}  // namespace hawser::cloud
