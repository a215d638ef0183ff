#include "host/kube/config/section.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace hawser::kube {

const YamlNode* Section::Find(absl::string_view key) const {
  return node_ == nullptr ? nullptr : node_->Find(key);
}

std::string Section::Text(absl::string_view key) const {
  const YamlNode* member = Find(key);
  if (member == nullptr) return "";
  const absl::StatusOr<std::string> text = member->AsString();
  fault_->Update(text.status());
  return text.value_or("");
}

bool Section::Flag(absl::string_view key) const {
  const YamlNode* member = Find(key);
  if (member == nullptr) return false;
  const absl::StatusOr<bool> flag = member->AsBool();
  fault_->Update(flag.status());
  return flag.value_or(false);
}

std::string Section::Path(absl::string_view key) const {
  const std::string path = Text(key);
  return path.empty() ? "" : (*folder_ / path).string();
}

std::string Section::Base64(absl::string_view key) const {
  std::string bytes;
  if (!absl::Base64Unescape(Text(key), &bytes)) Fail(key, "is not base64");
  return bytes;
}

Section Section::Map(absl::string_view key) const {
  const YamlNode* member = Find(key);
  if (member != nullptr && member->kind != YamlNode::Kind::kMap) Fail(key, "must be a map");
  return {member, *folder_, *fault_};
}

std::span<const YamlNode> Section::List(absl::string_view key, YamlNode::Kind of,
                                        absl::string_view problem) const {
  const YamlNode* member = Find(key);
  if (member == nullptr) return {};
  if (member->kind == YamlNode::Kind::kList &&
      std::all_of(member->items.begin(), member->items.end(),
                  [of](const YamlNode& item) { return item.kind == of; })) {
    return member->items;
  }
  Fail(key, problem);
  return {};
}

std::vector<Section> Section::Maps(absl::string_view key) const {
  std::vector<Section> maps;
  for (const YamlNode& item : List(key, YamlNode::Kind::kMap, "must be a list of maps")) {
    maps.emplace_back(&item, *folder_, *fault_);
  }
  return maps;
}

std::vector<std::string> Section::Texts(absl::string_view key) const {
  std::vector<std::string> texts;
  for (const YamlNode& item : List(key, YamlNode::Kind::kScalar, "must be a list of strings")) {
    texts.push_back(item.text);
  }
  return texts;
}

std::vector<std::string> Section::Keys() const {
  std::vector<std::string> keys;
  if (node_ == nullptr) return keys;
  for (const YamlNode& item : node_->items) keys.push_back(item.key);
  return keys;
}

void Section::Check(absl::string_view key, const absl::Status& status) const {
  if (!status.ok()) Fail(key, status.message());
}

void Section::Fail(absl::string_view key, absl::string_view problem) const {
  const YamlNode* place = Find(key) != nullptr ? Find(key) : node_;
  const std::string line = place == nullptr ? "" : absl::StrCat("line ", place->line, ": ");
  fault_->Update(absl::InvalidArgumentError(absl::StrCat(line, key, ": ", problem)));
}

}  // namespace hawser::kube
