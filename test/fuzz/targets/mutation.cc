#include "test/fuzz/targets/mutation.h"

#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

#include "test/fuzz/targets/parts.h"

namespace hawser::fuzz {
namespace {

using nlohmann::json;

// Each is JSON, and serves as XML's text too.
constexpr std::array kOddValues = {
    "null",       "true",   "0",    "-1",   "65536",  "2147483647",          "-2147483648",
    "4294967296", "1e308",  "0.5",  "[]",   "{}",     "9223372036854775807", "-9223372036854775808",
    R"("")",      "[null]", "[{}]", "[[]]", R"("/")", "18446744073709551615"};

void CollectValues(json& value, std::vector<json*>& all) {
  all.push_back(&value);
  if (!value.is_structured()) return;
  for (json& child : value) CollectValues(child, all);
}

void MutateJson(Mutation& mutation, json& document) {
  std::vector<json*> all;
  CollectValues(document, all);
  json& value = *mutation.OneOf(all);
  const size_t choice = mutation.Below(6);
  if (choice == 0) {
    value = json(*mutation.OneOf(all));
  } else if (choice == 1 || value.empty() || value.is_number() || value.is_boolean()) {
    value = json::parse(mutation.OneOf(kOddValues));
  } else if (value.is_string()) {
    MutateBytes(mutation, value.get_ref<std::string&>());
  } else if (choice > 3) {
    value.erase(std::next(value.begin(), static_cast<ptrdiff_t>(mutation.Below(value.size()))));
  } else if (value.is_array()) {
    value.push_back(json(mutation.OneOf(value)));
  } else {
    std::string key;
    MutateBytes(mutation, key);
    value[key] = json(*mutation.OneOf(all));
  }
}

// False if it hit on no element.
bool MutateXml(Mutation& mutation, std::string& text) {
  size_t start = mutation.Below(text.size());
  while (start > 0 && (text[start] != '<' || text[start + 1] == '/')) --start;
  const size_t name_end = text.find_first_of(" >", start + 1);
  if (name_end == std::string::npos) return false;
  const std::string closing = absl::StrCat("</", text.substr(start + 1, name_end - start - 1), ">");
  const size_t content_end = text.find(closing, name_end);
  const size_t tag_end = text.find('>', name_end);
  if (content_end == std::string::npos || tag_end >= content_end) return false;

  const size_t size = content_end + closing.size() - start;
  std::string content = text.substr(tag_end + 1, content_end - tag_end - 1);
  switch (mutation.Below(5)) {
    case 0:
      text.erase(start, size);
      return true;
    case 1:
      text.insert(start, text.substr(start, size));
      return true;
    case 2:
      content.clear();
      break;
    case 3:
      content = mutation.OneOf(kOddValues);
      break;
    default:
      MutateBytes(mutation, content);
  }
  text.replace(tag_end + 1, content_end - tag_end - 1, content);
  return true;
}

}  // namespace

void MutateBytes(Mutation& mutation, std::string& text) {
  constexpr size_t kRoomToGrow = 256;
  const size_t size = text.size();
  text.resize(size + kRoomToGrow);
  text.resize(
      mutation.mutate_bytes(reinterpret_cast<unsigned char*>(text.data()), size, text.size()));
}

void MutateOnePart(Mutation& mutation, std::string& input) {
  Parts parts = SplitParts(input);
  std::string& text = (mutation.Below(2) == 0 ? parts.front() : mutation.OneOf(parts)).text;
  if (absl::StartsWith(text, "{") && mutation.Below(2) == 0) {
    MutateDocument(mutation, text);
  } else {
    MutateBytes(mutation, text);
  }
  input = JoinParts(parts);
}

void MutateDocument(Mutation& mutation, std::string& text) {
  if (absl::StartsWith(text, "<") && MutateXml(mutation, text)) return;
  json document = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (document.is_discarded()) return MutateBytes(mutation, text);
  MutateJson(mutation, document);
  text = document.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace hawser::fuzz
