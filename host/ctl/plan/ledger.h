#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/ctl/json.h"
#include "host/providers/plugin.h"

namespace hawser::host::ctl {

// What a plan speaks of: a Kubernetes object, a Route by its destination, or a Plugin.
struct Subject {
  std::string kind;
  std::string name;  // With its namespace, if it has one.
  auto operator<=>(const Subject&) const = default;
};

// An object's fields as people read them, by name. One that has no value is absent or nullopt.
using Fields = std::map<std::string, std::optional<std::string>>;

// Collects a plan. Controllers may ask for the same thing twice, so each entry has a slot, and the
// latest in a slot stands.
class Ledger {
 public:
  struct Entry {
    // `before` lacks the fields whose old value is not known.
    Fields before;
    Fields after;
    bool created = false;
    bool deleted = false;
    bool changes_address = false;
    bool unplannable = false;
    struct CloudChanges {
      std::string plugin;
      std::vector<pb::Change> changes;
    };
    std::map<std::string, CloudChanges> cloud;
    std::map<std::string, std::string> warnings;
    std::map<std::string, std::string> errors;
  };

  Entry& operator[](const Subject& subject) { return entries_[subject]; }

  // The plan, as docs/hawserctl.md describes it.
  [[nodiscard]] Json Document() const;

 private:
  std::map<Subject, Entry> entries_;
};

}  // namespace hawser::host::ctl
