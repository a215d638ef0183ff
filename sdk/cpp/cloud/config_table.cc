#include "hawser/cloud/config_table.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

#include "hawser/base/duration.h"
#include "hawser/base/log.h"
#include "hawser/base/secrets.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "hawser/cloud/markdown.h"

namespace hawser::cloud {
namespace {

template <typename Row>
const Row* FindRow(const std::vector<Row>& rows, absl::string_view name) {
  const Row* any = nullptr;
  for (const Row& row : rows) {
    if (absl::EqualsIgnoreCase(row.name, name)) return &row;
    if (row.name == "*") any = &row;
  }
  return any;
}

template <typename Row>
const Row& RequireRow(const std::vector<Row>& rows, absl::string_view name) {
  if (const Row* row = FindRow(rows, name)) return *row;
  LogError("The plugin reads a setting that its table lacks", {{"name", name}});
  std::abort();
}

template <typename Row>
std::string SuggestRow(const std::vector<Row>& rows, absl::string_view name) {
  std::vector<std::string> names;
  for (const Row& row : rows) names.push_back(row.name);
  return DidYouMean(name, names);
}

std::string AtLine(int line, absl::string_view message) {
  return line == 0 ? std::string(message) : absl::StrCat("line ", line, ": ", message);
}

// No-break spaces too: they come along when a value is pasted from a web page.
std::string WithoutSpaces(absl::string_view text) {
  constexpr absl::string_view kNoBreak = "\xc2\xa0";
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreak) || absl::ConsumeSuffix(&text, kNoBreak));
  return std::string(text);
}

const char* TypeName(ConfigType type) {
  switch (type) {
    case ConfigType::kText:
      return "text";
    case ConfigType::kSecret:
      return "secret";
    case ConfigType::kBool:
      return "bool";
    case ConfigType::kInteger:
      return "integer";
    case ConfigType::kNumber:
      return "number";
    case ConfigType::kDuration:
      return "duration";
    case ConfigType::kList:
      return "list";
  }
  return "";
}

std::optional<bool> ConfigBool(const std::optional<std::string>& value) {
  const std::string word = absl::AsciiStrToLower(value.value_or("true"));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string IniLine(absl::string_view key, ConfigType type, const std::string& value) {
  if (type == ConfigType::kSecret) return absl::StrCat(key, " = [redacted]\n");
  const bool plain =
      value.find_first_of(";#\"\\") == std::string::npos && value == EscapeControls(value);
  return absl::StrCat(EscapeControls(key), " = ", plain ? value : Quoted(value), "\n");
}

std::string IniLines(const ConfigSection& section, const ConfigKey& key) {
  std::string lines;
  if (key.name == "*") {
    for (const auto& [name, value] : section.Pairs()) lines += IniLine(name, key.type, value);
  } else if (key.type == ConfigType::kList) {
    for (const std::string& value : section.List(key.name)) {
      lines += IniLine(key.name, key.type, value);
    }
  } else if (key.type == ConfigType::kBool && section.Has(key.name)) {
    lines = IniLine(key.name, key.type, section.Bool(key.name) == true ? "true" : "false");
  } else if (section.Has(key.name)) {
    lines = IniLine(key.name, key.type, section.Text(key.name));
  }
  return lines;
}

}  // namespace

std::string ConfigTable::Markdown(absl::string_view section) const {
  std::vector<std::vector<std::string>> lines = {{"Key", "Type", "Default", "Meaning"}};
  for (const ConfigKey& key : RequireRow(sections_, section).keys) {
    lines.push_back({MarkdownCode(key.name), TypeName(key.type), key.default_value, key.help});
  }
  return MarkdownTable(lines);
}

const std::vector<ConfigEntry>& ConfigSection::Entries() const {
  return reader_->entries_[{keys_->name, subsection_}];
}

const ConfigKey& ConfigSection::Row(absl::string_view key) const {
  return RequireRow(keys_->keys, key);
}

const ConfigEntry* ConfigSection::Last(absl::string_view key) const {
  const absl::string_view name = Row(key).name == "*" ? key : Row(key).name;
  const ConfigEntry* last = nullptr;
  for (const ConfigEntry& entry : Entries()) {
    if (absl::EqualsIgnoreCase(entry.key, name)) last = &entry;
  }
  return last == nullptr || (last->value.has_value() && last->value->empty()) ? nullptr : last;
}

bool ConfigSection::Has(absl::string_view key) const { return Last(key) != nullptr; }

std::string ConfigSection::Text(absl::string_view key) const {
  const ConfigEntry* entry = Last(key);
  return entry == nullptr ? "" : entry->value.value_or("");
}

std::optional<bool> ConfigSection::Bool(absl::string_view key) const {
  const ConfigEntry* entry = Last(key);
  if (entry == nullptr) return std::nullopt;
  const std::optional<bool> value = ConfigBool(entry->value);
  if (!value.has_value()) RejectAt(*entry, "must be true or false");
  return value;
}

std::optional<int> ConfigSection::Integer(absl::string_view key, int min, int max) const {
  if (!Has(key)) return std::nullopt;
  const std::string text = Text(key);
  int value = 0;
  const bool read = absl::StartsWithIgnoreCase(text, "0x") ? absl::SimpleHexAtoi(text, &value)
                                                           : absl::SimpleAtoi(text, &value);
  if (read && value >= min && value <= max) return value;
  Reject(key, absl::StrCat("must be an integer, ", min, " to ", max));
  return std::nullopt;
}

std::optional<double> ConfigSection::Number(absl::string_view key, double min, double max) const {
  if (!Has(key)) return std::nullopt;
  double value = 0;
  if (absl::SimpleAtod(Text(key), &value) && value >= min && value <= max) return value;
  Reject(key, absl::StrCat("must be a number, ", min, " to ", max));
  return std::nullopt;
}

std::optional<absl::Duration> ConfigSection::Duration(absl::string_view key) const {
  if (!Has(key)) return std::nullopt;
  const absl::StatusOr<absl::Duration> value = ParseGoDuration(Text(key));
  if (value.ok() && *value >= absl::ZeroDuration()) return *value;
  Reject(key, "must be a duration such as 30s or 1m30s");
  return std::nullopt;
}

std::optional<std::string> ConfigSection::Choice(absl::string_view key,
                                                 const std::vector<std::string>& choices) const {
  if (!Has(key)) return std::nullopt;
  for (const std::string& choice : choices) {
    if (absl::EqualsIgnoreCase(Text(key), choice)) return choice;
  }
  Reject(key, "must be one of: " + absl::StrJoin(choices, ", "));
  return std::nullopt;
}

std::vector<std::string> ConfigSection::List(absl::string_view key) const {
  const std::string& name = Row(key).name;
  std::vector<std::string> values;
  for (const ConfigEntry& entry : Entries()) {
    if (!absl::EqualsIgnoreCase(entry.key, name)) continue;
    if (!entry.value.has_value()) {
      values.clear();
    } else if (!entry.value->empty()) {
      values.push_back(*entry.value);
    }
  }
  return values;
}

std::map<std::string, std::string> ConfigSection::Pairs() const {
  std::map<std::string, std::string> pairs;
  for (const ConfigEntry& entry : Entries()) {
    if (!entry.key.empty()) pairs[entry.key] = entry.value.value_or("");
  }
  return pairs;
}

void ConfigSection::RejectAt(const ConfigEntry& entry, absl::string_view cause) const {
  const ConfigKey& row = Row(entry.key);
  const std::string value = row.type == ConfigType::kSecret
                                ? "the value"
                                : QuotedExcerpt(Redact(entry.value.value_or("")));
  const std::string name = row.name == "*" ? EscapeControls(entry.key) : row.name;
  reader_->mistakes_.push_back({entry.line, absl::StrCat(name, ": ", value, " ", cause)});
}

void ConfigSection::Reject(absl::string_view key, absl::string_view cause) const {
  if (const ConfigEntry* entry = Last(key)) return RejectAt(*entry, cause);
  reader_->mistakes_.push_back(
      {Entries().empty() ? 0 : Entries().front().line, absl::StrCat(key, " ", cause)});
}

void ConfigSection::RejectEntry(absl::string_view key, absl::string_view value,
                                absl::string_view cause) const {
  for (const ConfigEntry& entry : Entries()) {
    if (absl::EqualsIgnoreCase(entry.key, key) && entry.value == value) {
      return RejectAt(entry, cause);
    }
  }
  Reject(key, cause);
}

void ConfigSection::Ignore(absl::string_view key, absl::string_view advice) const {
  const ConfigEntry* entry = Last(key);
  if (entry != nullptr) reader_->Warn(entry->line, absl::StrCat(key, " has no effect: ", advice));
}

ConfigReader::ConfigReader(const ConfigTable& table, ConfigFile file)
    : table_(table), mistakes_(std::move(file.mistakes)) {
  for (ConfigEntry& entry : file.entries) Admit(std::move(entry));
}

void ConfigReader::Admit(ConfigEntry entry) {
  const ConfigSectionKeys* section = FindRow(table_.sections(), entry.section);
  if (section == nullptr || section->repeated == entry.subsection.empty()) {
    if (!entry.key.empty() && !entry.section.empty()) return;  // Its heading had the warning.
    const std::string name = EscapeControls(entry.section.empty() ? entry.key : entry.section);
    if (section == nullptr) {
      return Warn(entry.line, absl::StrCat("unknown section ", name, " is ignored",
                                           SuggestRow(table_.sections(), name)));
    }
    return Warn(entry.line, absl::StrCat("section ", name, " is ignored: it ",
                                         section->repeated ? "needs a" : "takes no", " name"));
  }
  if (!entry.key.empty()) {
    const ConfigKey* key = FindRow(section->keys, entry.key);
    if (key == nullptr) {
      const std::string suggestion = SuggestRow(section->keys, entry.key);
      // A word alone on a line may be the tail of a password.
      if (!entry.value.has_value() && suggestion.empty()) {
        return Warn(entry.line, "an unknown key is ignored");
      }
      return Warn(entry.line, absl::StrCat("unknown key ", QuotedExcerpt(entry.key), " is ignored",
                                           suggestion));
    }
    if (key->type == ConfigType::kSecret) {
      RegisterSecret(entry.value.value_or(""));
    } else if (entry.value.has_value()) {
      entry.value = WithoutSpaces(*entry.value);
    }
    const bool list = key->type == ConfigType::kList;
    if (entry.listed && !list) {
      return mistakes_.push_back({entry.line, key->name + " takes one value, not a list"});
    }
    if (!entry.value.has_value() && !list && key->type != ConfigType::kBool) {
      return mistakes_.push_back({entry.line, key->name + " needs a value"});
    }
  }
  std::vector<ConfigEntry>& entries = entries_[{section->name, entry.subsection}];
  entries.push_back(std::move(entry));
}

void ConfigReader::Warn(int line, absl::string_view message) {
  if (warnings_.size() < kMaxConfigMistakes) warnings_.push_back(AtLine(line, message));
}

ConfigSection ConfigReader::Section(absl::string_view name) {
  return {this, &RequireRow(table_.sections(), name), ""};
}

std::vector<ConfigSection> ConfigReader::Subsections(absl::string_view name) {
  const ConfigSectionKeys& keys = RequireRow(table_.sections(), name);
  // JSON may have them all on one line, and there "2" comes before "10".
  std::vector<std::tuple<int, size_t, std::string>> found;
  for (const auto& [place, entries] : entries_) {
    if (place.first != keys.name || entries.empty()) continue;
    found.emplace_back(entries.front().line, place.second.size(), place.second);
  }
  std::sort(found.begin(), found.end());
  std::vector<ConfigSection> sections;
  for (const auto& each : found) sections.push_back({this, &keys, std::get<std::string>(each)});
  return sections;
}

absl::Status ConfigReader::status() const {
  if (mistakes_.empty()) return absl::OkStatus();
  std::multimap<int, std::string> by_line;
  for (const ConfigMistake& mistake : mistakes_) {
    by_line.emplace(mistake.line, AtLine(mistake.line, mistake.message));
  }
  std::vector<std::string> messages;
  for (const auto& [line, message] : by_line) {
    if (messages.size() == kMaxConfigMistakes) break;
    if (messages.empty() || messages.back() != message) messages.push_back(message);
  }
  return absl::InvalidArgumentError(absl::StrJoin(messages, "; "));
}

std::string ConfigReader::EffectiveText() {
  std::string text;
  for (const ConfigSectionKeys& keys : table_.sections()) {
    for (const ConfigSection& section :
         keys.repeated ? Subsections(keys.name) : std::vector{Section(keys.name)}) {
      std::string lines;
      for (const ConfigKey& key : keys.keys) lines += IniLines(section, key);
      if (!lines.empty() && !keys.name.empty()) {
        absl::StrAppend(&text, "[", keys.name,
                        keys.repeated ? " " + Quoted(section.subsection()) : "", "]\n");
      }
      text += lines;
    }
  }
  return text;
}

}  // namespace hawser::cloud
