// A plugin's config keys, defined once: the table reads them, checks them, masks the secret ones
// and documents them.
//
//   ConfigReader reader(Table(), ParseIni(text));
//   ConfigSection global = reader.Section("Global");
//   config.port = global.Integer("Port", 1, 65535).value_or(443);
//   HAWSER_RETURN_IF_ERROR(reader.status());
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/cloud/config_file.h"

namespace hawser::cloud {

enum class ConfigType : uint8_t {
  kText,
  // Text that is registered as a secret, never shown, and not trimmed.
  kSecret,
  kBool,
  kInteger,
  kNumber,
  kDuration,
  // A repeated key, or a YAML list.
  kList,
};

struct ConfigKey {
  // "*" stands for any key of the section.
  std::string name;
  ConfigType type = ConfigType::kText;
  // For people. Empty if there is none.
  std::string default_value;
  std::string help;
};

struct ConfigSectionKeys {
  // Empty for the top of a YAML file.
  std::string name;
  // Written as [Section "name"], or in YAML as a list of maps.
  bool repeated = false;
  std::vector<ConfigKey> keys;
};

// Immutable.
class ConfigTable {
 public:
  explicit ConfigTable(std::vector<ConfigSectionKeys> sections) : sections_(std::move(sections)) {}

  [[nodiscard]] const std::vector<ConfigSectionKeys>& sections() const { return sections_; }
  // A table with a line for each key of the section.
  [[nodiscard]] std::string Markdown(absl::string_view section) const;

 private:
  std::vector<ConfigSectionKeys> sections_;
};

class ConfigReader;

// One section of a file, which may be absent. Names ignore letter case; asking for one that the
// table lacks is a bug, and ends the process. Of a repeated key the last counts. An empty value is
// as if absent. A bad one reads as absent too, and the reader remembers the mistake.
class ConfigSection {
 public:
  [[nodiscard]] const std::string& subsection() const { return subsection_; }
  [[nodiscard]] bool Has(absl::string_view key) const;

  // Empty if absent.
  [[nodiscard]] std::string Text(absl::string_view key) const;
  // true, yes, on, 1, false, no, off or 0, in any case. A key with no "=" is true.
  [[nodiscard]] std::optional<bool> Bool(absl::string_view key) const;
  // Decimal, or hexadecimal after "0x".
  [[nodiscard]] std::optional<int> Integer(absl::string_view key, int min, int max) const;
  [[nodiscard]] std::optional<double> Number(absl::string_view key, double min, double max) const;
  // As Go writes one, and not negative.
  [[nodiscard]] std::optional<absl::Duration> Duration(absl::string_view key) const;
  // In any letter case. Returns it as it is listed.
  [[nodiscard]] std::optional<std::string> Choice(absl::string_view key,
                                                  const std::vector<std::string>& choices) const;
  // Commas do not split. A key with no "=" clears the list.
  [[nodiscard]] std::vector<std::string> List(absl::string_view key) const;
  // Every key as it is written, for a section that takes "*".
  [[nodiscard]] std::map<std::string, std::string> Pairs() const;

  // A mistake: `line N: KEY: "VALUE" <cause>`, as with the cause "is not a URL". For a key that is
  // absent: `KEY <cause>`, at the section's heading.
  void Reject(absl::string_view key, absl::string_view cause) const;
  // The same for one entry of a list.
  void RejectEntry(absl::string_view key, absl::string_view value, absl::string_view cause) const;
  // If the key is present, a warning: "line N: KEY has no effect: <advice>".
  void Ignore(absl::string_view key, absl::string_view advice) const;

 private:
  friend class ConfigReader;
  ConfigSection(ConfigReader* reader, const ConfigSectionKeys* keys, std::string subsection)
      : reader_(reader), keys_(keys), subsection_(std::move(subsection)) {}

  [[nodiscard]] const std::vector<ConfigEntry>& Entries() const;
  [[nodiscard]] const ConfigKey& Row(absl::string_view key) const;
  [[nodiscard]] const ConfigEntry* Last(absl::string_view key) const;
  void RejectAt(const ConfigEntry& entry, absl::string_view cause) const;

  ConfigReader* reader_;
  const ConfigSectionKeys* keys_;
  std::string subsection_;
};

// Collects a file's mistakes, so that a parser runs to its end and reports them all. Not
// thread-safe.
class ConfigReader {
 public:
  // `table` must outlive the reader, and the reader its sections.
  ConfigReader(const ConfigTable& table, ConfigFile file);
  ConfigReader(const ConfigReader&) = delete;
  ConfigReader& operator=(const ConfigReader&) = delete;

  [[nodiscard]] ConfigSection Section(absl::string_view name);
  // Of a repeated section, in the file's order.
  [[nodiscard]] std::vector<ConfigSection> Subsections(absl::string_view name);

  // A mistake that belongs to no one key.
  void Fail(absl::string_view message) { mistakes_.push_back({0, std::string(message)}); }

  // InvalidArgument with all the mistakes in the order of their lines, or OK.
  [[nodiscard]] absl::Status status() const;
  // Unknown sections and keys, with the name that was probably meant, and keys that were ignored.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  // The known keys that are set, in the table's order and spelling, as INI with secrets masked.
  [[nodiscard]] std::string EffectiveText();

 private:
  friend class ConfigSection;

  void Admit(ConfigEntry entry);
  void Warn(int line, absl::string_view message);

  const ConfigTable& table_;
  // By the table's name for the section, and the subsection. Headings are among them.
  std::map<std::pair<std::string, std::string>, std::vector<ConfigEntry>> entries_;
  std::vector<ConfigMistake> mistakes_;
  std::vector<std::string> warnings_;
};

}  // namespace hawser::cloud
