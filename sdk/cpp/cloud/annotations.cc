#include "hawser/cloud/annotations.h"

#include <cstdlib>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/log.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "hawser/cloud/markdown.h"
#include "hawser/cloud/text.h"

namespace hawser::cloud {
namespace {

// The host shows each as an Event, and a Service may have thousands of annotations.
constexpr size_t kMaxUnknownAnnotations = 10;

std::string IntegerRange(int min, int max) {
  return max == std::numeric_limits<int>::max() ? absl::StrCat(min, " or more")
                                                : absl::StrCat(min, " to ", max);
}

absl::string_view AfterDomain(absl::string_view key) { return key.substr(key.find('/') + 1); }

// The known key that `key` is a slip for.
std::optional<std::string> IntendedKey(const AnnotationTable& table, absl::string_view key) {
  std::vector<std::string> keys;
  std::vector<std::string> names;
  for (const Annotation& row : table.rows()) {
    keys.push_back(table.Key(row.name));
    names.push_back(row.name);
  }
  // Within the prefix only the rest counts, or every short name would be close to every other.
  if (!table.prefix().empty() && absl::StartsWith(key, table.prefix())) {
    const std::optional<std::string> name = NearestName(key.substr(table.prefix().size()), names);
    if (name.has_value()) return table.Key(*name);
    return std::nullopt;
  }
  if (std::optional<std::string> nearest = NearestName(key, keys)) return nearest;
  // The right name in a wrong domain. A short one, such as "type", may well be another tool's.
  for (const std::string& known : keys) {
    const absl::string_view name = AfterDomain(known);
    if (absl::c_count(name, '-') >= 3 && absl::EqualsIgnoreCase(name, AfterDomain(key))) {
      return known;
    }
  }
  return std::nullopt;
}

}  // namespace

AnnotationType AnnotationType::Bool() { return {.description = "bool"}; }

AnnotationType AnnotationType::Integer(int min, int max) {
  return {.description = "integer, " + IntegerRange(min, max), .min = min, .max = max};
}

AnnotationType AnnotationType::OneOf(std::vector<std::string> choices) {
  return {.description = "one of: " + absl::StrJoin(choices, ", "), .choices = std::move(choices)};
}

AnnotationType AnnotationType::Other(std::string description) {
  return {.description = std::move(description)};
}

AnnotationTable::AnnotationTable(std::string prefix, std::vector<Annotation> rows)
    : prefix_(std::move(prefix)), rows_(std::move(rows)) {}

std::string AnnotationTable::Key(absl::string_view name) const {
  return absl::StrCat(absl::StrContains(name, '/') ? "" : prefix_, name);
}

const Annotation& AnnotationTable::Row(absl::string_view name) const {
  for (const Annotation& row : rows_) {
    if (row.name == name) return row;
  }
  LogError("The plugin reads an annotation that its table lacks", {{"name", name}});
  std::abort();
}

void AnnotationTable::Describe(pb::DescribeResponse& response) const {
  for (const Annotation& row : rows_) {
    pb::AnnotationSpec& spec = *response.add_annotations();
    spec.set_name(Key(row.name));
    spec.set_type(row.type.description);
    spec.set_default_value(row.default_value);
    spec.set_help(row.help);
  }
}

std::string AnnotationTable::Markdown() const {
  std::vector<std::vector<std::string>> lines = {{"Annotation", "Value", "Default", "Meaning"}};
  for (const Annotation& row : rows_) {
    lines.push_back({MarkdownCode(row.name), row.type.description, row.default_value, row.help});
  }
  return MarkdownTable(lines);
}

AnnotationReader::AnnotationReader(const AnnotationTable& table, const pb::Service& service)
    : table_(table), service_(service) {}

bool AnnotationReader::Has(absl::string_view name) const {
  return service_.annotations().contains(table_.Key(table_.Row(name).name));
}

std::string AnnotationReader::Text(absl::string_view name) const {
  return Has(name) ? service_.annotations().at(table_.Key(name)) : "";
}

std::optional<bool> AnnotationReader::Bool(absl::string_view name) {
  const std::string text(absl::StripAsciiWhitespace(Text(name)));
  if (text.empty()) return std::nullopt;
  for (const char* word : {"1", "t", "T", "true", "True", "TRUE"}) {
    if (text == word) return true;
  }
  for (const char* word : {"0", "f", "F", "false", "False", "FALSE"}) {
    if (text == word) return false;
  }
  Reject(name, "must be true or false");
  return std::nullopt;
}

std::optional<int> AnnotationReader::Integer(absl::string_view name) {
  const AnnotationType& type = table_.Row(name).type;
  return Integer(name, type.min, type.max);
}

std::optional<int> AnnotationReader::Integer(absl::string_view name, int min, int max) {
  if (!Has(name)) return std::nullopt;
  int value = 0;
  if (absl::SimpleAtoi(Text(name), &value) && value >= min && value <= max) return value;
  Reject(name, "must be an integer, " + IntegerRange(min, max));
  return std::nullopt;
}

std::optional<std::string> AnnotationReader::Choice(absl::string_view name) {
  return Choice(name, table_.Row(name).type.choices);
}

std::optional<std::string> AnnotationReader::Choice(absl::string_view name,
                                                    const std::vector<std::string>& choices) {
  const std::string text(absl::StripAsciiWhitespace(Text(name)));
  if (text.empty()) return std::nullopt;
  for (const std::string& choice : choices) {
    if (absl::EqualsIgnoreCase(text, choice)) return choice;
  }
  Reject(name, "must be one of: " + absl::StrJoin(choices, ", "));
  return std::nullopt;
}

std::vector<std::string> AnnotationReader::List(absl::string_view name) const {
  return CommaList(Text(name));
}

std::map<std::string, std::string> AnnotationReader::Pairs(absl::string_view name) const {
  std::map<std::string, std::string> pairs;
  for (const std::string& entry : List(name)) {
    std::pair<std::string, std::string> pair = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    if (!pair.first.empty()) pairs[pair.first] = std::move(pair.second);
  }
  return pairs;
}

void AnnotationReader::Reject(absl::string_view name, absl::string_view cause) {
  Fail(absl::StrCat("annotation ", table_.Key(name), ": ", QuotedExcerpt(Text(name)), " ", cause));
}

void AnnotationReader::Fail(absl::string_view message) {
  if (!absl::c_linear_search(mistakes_, message)) mistakes_.emplace_back(message);
}

void AnnotationReader::Ignore(absl::string_view name, absl::string_view advice) {
  // Charts often render an annotation with no value.
  if (absl::StripAsciiWhitespace(Text(name)).empty()) return;
  Warn("AnnotationIgnored",
       absl::StrCat("annotation ", table_.Key(name), " has no effect: ", advice));
}

void AnnotationReader::CheckNames() {
  // Sorted, so that each sync raises the same Events.
  std::set<std::string> unknown;
  for (const auto& entry : service_.annotations()) unknown.insert(entry.first);
  for (const Annotation& row : table_.rows()) unknown.erase(table_.Key(row.name));
  size_t raised = 0;
  for (const std::string& key : unknown) {
    const std::optional<std::string> intended = IntendedKey(table_, key);
    const bool ours = !table_.prefix().empty() && absl::StartsWith(key, table_.prefix());
    if (!ours && !intended.has_value()) continue;
    Warn("UnknownAnnotation",
         absl::StrCat("annotation ", EscapeControls(key), " is unknown and has no effect",
                      intended.has_value() ? absl::StrCat("; did you mean ", *intended, "?") : ""));
    if (++raised == kMaxUnknownAnnotations) return;
  }
}

absl::Status AnnotationReader::status() const {
  if (mistakes_.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrJoin(mistakes_, "; "));
}

absl::Status AnnotationReader::Report(sdk::CallContext& context) const {
  for (const pb::Event& event : warnings_) context.AddWarning(event.reason(), event.message());
  return status();
}

void AnnotationReader::Warn(absl::string_view reason, absl::string_view message) {
  pb::Event& event = warnings_.emplace_back();
  event.set_warning(true);
  event.set_reason(std::string(reason));
  event.set_message(std::string(message));
}

}  // namespace hawser::cloud
