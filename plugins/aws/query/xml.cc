#include "plugins/aws/query/xml.h"

#include <pugixml.hpp>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/cloud/listing_budget.h"

namespace hawser::aws {
namespace {

// Bounds the tree's memory. A page of 1,000 instances has about a tenth as many.
constexpr size_t kMaxElementsAndAttributes = 750'000;
// What a listing may keep of each, beside its text.
constexpr size_t kBytesKeptPerElement = 64;

// At most.
size_t CountElementsAndAttributes(absl::string_view text) {
  size_t count = 0;
  char before = '\0';
  for (const char c : text) {
    if (c == '=' || (before == '<' && c != '/')) ++count;
    before = c;
  }
  return count;
}

absl::string_view LocalName(pugi::xml_node node) {
  const absl::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

}  // namespace

Xml::Xml(std::shared_ptr<const pugi::xml_document> document, pugi::xml_node_struct* node)
    : document_(std::move(document)), node_(node) {}

absl::StatusOr<Xml> Xml::Parse(absl::string_view text) {
  const size_t count = CountElementsAndAttributes(text);
  if (count > kMaxElementsAndAttributes) {
    return absl::InvalidArgumentError("XML with too many elements");
  }
  HAWSER_RETURN_IF_ERROR(cloud::ListingBudget::Spend(text.size() + count * kBytesKeptPerElement));
  auto document = std::make_shared<pugi::xml_document>();
  const pugi::xml_parse_result result =
      document->load_buffer(text.data(), text.size(),
                            pugi::parse_default | pugi::parse_embed_pcdata, pugi::encoding_utf8);
  if (!result) {
    return absl::InvalidArgumentError(absl::StrCat("malformed XML at byte ", result.offset));
  }
  return Xml(document, document->document_element().internal_object());
}

absl::string_view Xml::name() const { return LocalName(pugi::xml_node(node_)); }

Xml Xml::Child(absl::string_view path) const {
  pugi::xml_node node(node_);
  for (const absl::string_view step : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    node = node.find_child([&](pugi::xml_node child) { return LocalName(child) == step; });
  }
  return {document_, node.internal_object()};
}

Xml Xml::Descendant(absl::string_view name) const {
  const auto named = [&](pugi::xml_node node) { return LocalName(node) == name; };
  return {document_, pugi::xml_node(node_).find_node(named).internal_object()};
}

std::string Xml::Text(absl::string_view path) const {
  const pugi::xml_node node(Child(path).node_);
  // A CDATA section splits the text into several nodes.
  std::string text = node.value();
  for (const pugi::xml_node child : node.children()) {
    if (child.type() != pugi::node_element) text += child.value();
  }
  return text;
}

std::optional<int> Xml::Integer(absl::string_view path) const {
  int value = 0;
  if (!absl::SimpleAtoi(Text(path), &value)) return std::nullopt;
  return value;
}

std::optional<bool> Xml::Bool(absl::string_view path) const {
  const std::string text = Text(path);
  if (text != "true" && text != "false") return std::nullopt;
  return text == "true";
}

std::vector<Xml> Xml::Items(absl::string_view path) const {
  std::vector<Xml> items;
  for (const pugi::xml_node child : pugi::xml_node(Child(path).node_).children()) {
    if (LocalName(child) == "item" || LocalName(child) == "member") {
      items.push_back({document_, child.internal_object()});
    }
  }
  return items;
}

std::vector<std::string> Xml::Texts(absl::string_view path, absl::string_view field) const {
  std::vector<std::string> texts;
  for (const Xml& item : Items(path)) texts.push_back(item.Text(field));
  return texts;
}

}  // namespace hawser::aws
