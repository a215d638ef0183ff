#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "plugins/openstack/api/client.h"

namespace hawser::openstack {

// Nullopt means that there is no such server.
using Lookup = absl::StatusOr<std::optional<Item>>;

// One listing of servers. Immutable.
//
// Names ignore letter case, as they do in Nova's database: a Node's is in lower case.
class ServerIndex {
 public:
  explicit ServerIndex(Client::Items servers) {
    for (Item& server : servers) {
      const std::string id = server.id();
      ids_by_name_[absl::AsciiStrToLower(server.name())].insert(id);
      by_id_[id] = std::move(server);
    }
  }

  [[nodiscard]] const Item* WithId(const std::string& id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] Lookup Named(const std::string& name) const {
    const auto found = ids_by_name_.find(absl::AsciiStrToLower(name));
    if (found == ids_by_name_.end()) return std::optional<Item>();
    if (found->second.size() == 1) return std::optional(by_id_.at(*found->second.begin()));
    return absl::FailedPreconditionError(absl::StrCat(
        "several servers are named ", QuotedExcerpt(name), ": ", cloud::FirstFew(found->second)));
  }

 private:
  std::map<std::string, Item> by_id_;
  std::map<std::string, cloud::StringSet> ids_by_name_;
};

}  // namespace hawser::openstack
