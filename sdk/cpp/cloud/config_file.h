// The syntax of cloud config files. Each form is read into the same flat list, which
// config_table.h gives a meaning.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hawser::cloud {

inline constexpr size_t kMaxConfigEntries = 10'000;
// Of a section's name with its subsection's.
inline constexpr size_t kMaxConfigNameBytes = 512;
// Reading stops after so many.
inline constexpr size_t kMaxConfigMistakes = 50;

struct ConfigEntry {
  int line = 0;
  std::string section;
  // The "name" of [Section "name"].
  std::string subsection;
  // Empty for a section's heading.
  std::string key;
  // Unset for a key with no "=".
  std::optional<std::string> value;
  // It is an entry of a YAML list.
  bool listed = false;
};

struct ConfigMistake {
  // Zero if it has no place.
  int line = 0;
  std::string message;
};

// What could be read, and the mistakes in the rest. No mistake quotes a value.
struct ConfigFile {
  std::vector<ConfigEntry> entries;
  std::vector<ConfigMistake> mistakes;
};

// The syntax of Go's gcfg, which is git's: [Section], [Section "name"], key = value, comments from
// ";" or "#", double quotes with the escapes \\ \" \n \t, and "\" to continue a line.
ConfigFile ParseIni(absl::string_view text);

// YAML or JSON. A key at the top is in the section "", and the map at a.b is the section "a.b". A
// list of values is a repeated key; a list of maps is a section with the subsections "1", "2" ...
// Null is as if absent.
ConfigFile ParseYamlConfig(absl::string_view text);

}  // namespace hawser::cloud
