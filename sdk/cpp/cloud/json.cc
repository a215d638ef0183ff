#include "hawser/cloud/json.h"

#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/json_size.h"
#include "hawser/base/status.h"
#include "hawser/cloud/listing_budget.h"

namespace hawser::cloud {

static_assert(kMaxJsonDepth == kJsonDepthLimit && kMaxJsonValues == kJsonValueLimit);

absl::StatusOr<Json> ParseJson(absl::string_view text) {
  HAWSER_ASSIGN_OR_RETURN(const size_t bytes, MeasureJson(text));
  HAWSER_RETURN_IF_ERROR(ListingBudget::Spend(bytes));
  try {
    return Json::parse(text.begin(), text.end());
  } catch (const Json::parse_error& error) {
    return absl::InvalidArgumentError(absl::StrCat("malformed JSON at byte ", error.byte));
  } catch (const Json::exception&) {
    return absl::InvalidArgumentError("JSON with a number that is out of range");
  }
}

std::string DumpJson(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& JsonView::json() const {
  static const Json* const kNull = new Json();
  return json_ == nullptr ? *kNull : *json_;
}

JsonView JsonView::operator[](absl::string_view key) const {
  const auto found = json().find(std::string(key));
  return found == json().end() ? JsonView() : JsonView(*found);
}

std::string JsonView::Text() const { return json().is_string() ? json().get<std::string>() : ""; }

std::optional<int64_t> JsonView::Integer() const {
  if (json().is_number_unsigned() &&
      json().get<uint64_t>() > uint64_t{std::numeric_limits<int64_t>::max()}) {
    return std::nullopt;
  }
  if (json().is_number_integer()) return json().get<int64_t>();
  if (int64_t value = 0; absl::SimpleAtoi(Text(), &value)) return value;
  return std::nullopt;
}

std::optional<bool> JsonView::Bool() const {
  if (json().is_boolean()) return json().get<bool>();
  const std::string text = Text();
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

std::optional<absl::Time> JsonView::Time() const {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, Text(), &time, nullptr)) return std::nullopt;
  return time;
}

std::vector<JsonView> JsonView::Items() const {
  std::vector<JsonView> items;
  if (!json().is_array()) return items;
  for (const Json& item : json()) items.emplace_back(item);
  return items;
}

std::vector<std::string> JsonView::Texts() const {
  std::vector<std::string> texts;
  for (const JsonView item : Items()) {
    if (item.json().is_string()) texts.push_back(item.Text());
  }
  return texts;
}

std::vector<std::pair<std::string, JsonView>> JsonView::Members() const {
  std::vector<std::pair<std::string, JsonView>> members;
  if (!json().is_object()) return members;
  for (const auto& [key, value] : json().get_ref<const Json::object_t&>()) {
    members.emplace_back(key, JsonView(value));
  }
  return members;
}

std::map<std::string, std::string> JsonView::TextMap() const {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : Members()) texts.emplace(key, value.Text());
  return texts;
}

absl::StatusOr<std::string> JsonView::RequiredText(absl::string_view key) const {
  std::string text = (*this)[key].Text();
  if (text.empty()) return absl::UnavailableError(absl::StrCat("the reply has no ", key));
  return text;
}

absl::StatusOr<std::vector<JsonView>> JsonView::RequiredItems(absl::string_view key) const {
  const JsonView list = (*this)[key];
  if (!list.json().is_array()) {
    return absl::UnavailableError(absl::StrCat("the reply has no list ", key));
  }
  return list.Items();
}

}  // namespace hawser::cloud
