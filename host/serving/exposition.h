// Prometheus's text format: read strictly, merged and written again. Prometheus drops a whole
// scrape for one bad line, so nothing from a plugin is passed on unread.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser::serving {

inline constexpr size_t kMaxPluginMetricsBytes = size_t{2} << 20;
inline constexpr size_t kMaxPluginSeries = 20'000;

class Exposition {
 public:
  // The host's own text.
  static absl::StatusOr<Exposition> Parse(absl::string_view text);
  // Adds the label `plugin` to every series, in place of any that the text has, and applies the
  // limits above. Errors read "line N: ...".
  static absl::StatusOr<Exposition> ParsePlugin(absl::string_view plugin, absl::string_view text);

  // Takes a plugin's families, but for those that clash with one that is here: by type, by the
  // names of their series, or because the host itself reports it for plugins. Returns their names.
  std::vector<std::string> Merge(Exposition plugin);

  // Only the families in `only`, unless it is empty.
  [[nodiscard]] std::string ToText(const std::set<std::string>& only = {}) const;

 private:
  class Parser;
  struct Family {
    std::string type;
    std::string help;  // Escaped.
    std::string samples;
    bool reserved = false;  // The host's, with a `plugin` label.
  };
  // The family that a series of this name belongs to, or the end.
  std::map<std::string, Family>::iterator FamilyOf(const std::string& series);
  // Whether a family of this name and type could be added.
  bool IsFree(const std::string& name, absl::string_view type);

  std::map<std::string, Family> families_;
};

}  // namespace hawser::serving
