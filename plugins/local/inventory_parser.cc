#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/duration.h"
#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "hawser/base/yaml.h"
#include "plugins/local/inventory.h"
#include "plugins/local/inventory_words.h"

namespace hawser::local {
namespace {

using YamlKind = YamlNode::Kind;
using KnownKeys = std::initializer_list<absl::string_view>;

constexpr size_t kMaxMistakesShown = 50;

absl::string_view KeyOf(const YamlNode& node) { return absl::StripAsciiWhitespace(node.key); }

bool IsOneWord(absl::string_view text) {
  return std::none_of(text.begin(), text.end(),
                      [](char c) { return absl::ascii_isspace(c) || absl::ascii_iscntrl(c); });
}

bool IsHostName(absl::string_view text) {
  return text.size() <= 253 && std::all_of(text.begin(), text.end(), [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
         });
}

// Goes on after a mistake, so that one run reports them all.
class InventoryParser {
 public:
  absl::StatusOr<Inventory> Parse(const YamlNode& root) && {
    if (ExpectMap(root, "the inventory",
                  {"providerIDPrefix", "latency", "stateFile", "loadBalancer", "routes", "volumes",
                   "instances"})) {
      ReadSettings(root);
      ReadLoadBalancer(root);
      ReadVolumes(root);
      ReadMachines(root);
    }
    if (mistakes_.empty()) return std::move(inventory_);
    return absl::InvalidArgumentError(Report());
  }

 private:
  void Mistake(const YamlNode& node, absl::string_view cause) {
    mistakes_.emplace_back(node.line, cause);
  }
  void BadValue(const YamlNode& node, absl::string_view cause) {
    Mistake(node, absl::StrCat(EscapeControls(KeyOf(node)), ": ", cause));
  }

  std::string Report() {
    std::stable_sort(mistakes_.begin(), mistakes_.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    const size_t shown = std::min(mistakes_.size(), kMaxMistakesShown);
    std::string report;
    for (size_t i = 0; i < shown; ++i) {
      absl::StrAppend(&report, i == 0 ? "" : "; ", "line ", mistakes_[i].first, ": ",
                      mistakes_[i].second);
    }
    if (shown < mistakes_.size()) {
      absl::StrAppend(&report, "; and ", mistakes_.size() - shown, " more mistakes");
    }
    return report;
  }

  bool ExpectMap(const YamlNode& node, absl::string_view what, KnownKeys known) {
    if (node.kind != YamlKind::kMap) {
      Mistake(node, absl::StrCat(what, " must be a map of ", absl::StrJoin(known, ", ")));
      return false;
    }
    std::vector<absl::string_view> seen;
    for (const YamlNode& member : node.items) {
      const auto same = [&](absl::string_view key) {
        return absl::EqualsIgnoreCase(key, KeyOf(member));
      };
      if (std::none_of(known.begin(), known.end(), same)) {
        Mistake(member, absl::StrCat("unknown key ", QuotedExcerpt(KeyOf(member)),
                                     DidYouMean(KeyOf(member), std::vector<std::string>(
                                                                   known.begin(), known.end()))));
      } else if (std::any_of(seen.begin(), seen.end(), same)) {
        Mistake(member, absl::StrCat("the key ", QuotedExcerpt(KeyOf(member)), " is given twice"));
      } else {
        seen.push_back(KeyOf(member));
      }
    }
    return true;
  }

  // The member, if it is there and holds text that is not empty.
  const YamlNode* Scalar(const YamlNode& map, absl::string_view key, std::string& text) {
    const YamlNode* node = map.Find(key);
    if (node == nullptr) return nullptr;
    if (node->kind != YamlKind::kScalar) {
      BadValue(*node, "expected a single value");
      return nullptr;
    }
    const absl::string_view value = absl::StripAsciiWhitespace(node->text);
    if (value.empty()) return nullptr;
    text = std::string(value);
    return node;
  }

  const YamlNode* Required(const YamlNode& map, absl::string_view key, std::string& text) {
    const size_t before = mistakes_.size();
    const YamlNode* node = Scalar(map, key, text);
    if (node == nullptr && mistakes_.size() == before) {
      Mistake(map, absl::StrCat(key, " is missing"));
    }
    return node;
  }

  // The member's entries, if it is there.
  std::vector<std::string> Words(const YamlNode& map, absl::string_view key) {
    std::vector<std::string> words;
    const YamlNode* list = map.Find(key);
    if (list == nullptr) return words;
    bool valid = list->kind == YamlKind::kList;
    for (const YamlNode& item : list->items) {
      words.emplace_back(absl::StripAsciiWhitespace(item.text));
      valid = valid && item.kind == YamlKind::kScalar && !words.back().empty();
    }
    if (valid) return words;
    BadValue(*list, "expected a list of single values");
    return {};
  }

  // Not Find(), to which a section with nothing in it is no section.
  const YamlNode* Section(const YamlNode& root, absl::string_view key, KnownKeys known) {
    const auto section = std::find_if(root.items.begin(), root.items.end(), [&](const auto& item) {
      return absl::EqualsIgnoreCase(KeyOf(item), key);
    });
    return section != root.items.end() && ExpectMap(*section, key, known) ? &*section : nullptr;
  }

  template <typename Choices, typename Enum>
  bool Choose(const YamlNode& node, absl::string_view text, const Choices& words, Enum& value) {
    std::vector<absl::string_view> allowed;
    for (const auto& word : words) {
      allowed.push_back(word.text);
      if (!absl::EqualsIgnoreCase(word.text, text)) continue;
      value = word.value;
      return true;
    }
    BadValue(node, absl::StrCat(QuotedExcerpt(text), " is none of ", absl::StrJoin(allowed, ", ")));
    return false;
  }

  void ReadSettings(const YamlNode& root) {
    std::string& prefix = inventory_.provider_id_prefix;
    if (const YamlNode* node = Scalar(root, "providerIDPrefix", prefix)) {
      if (!absl::StrContains(prefix, "://") || prefix.front() == ':' || !IsOneWord(prefix)) {
        BadValue(*node, absl::StrCat(QuotedExcerpt(prefix), " is not of the form local://"));
      }
    }
    if (std::string text; const YamlNode* node = Scalar(root, "latency", text)) {
      const absl::StatusOr<absl::Duration> latency = ParseGoDuration(absl::AsciiStrToLower(text));
      inventory_.latency = latency.value_or(absl::ZeroDuration());
      if (!latency.ok()) BadValue(*node, latency.status().message());
      if (inventory_.latency < absl::ZeroDuration()) BadValue(*node, "must not be negative");
    }
    Scalar(root, "stateFile", inventory_.state_file);
    if (std::string text; const YamlNode* node = Scalar(root, "routes", text)) {
      const absl::StatusOr<bool> routes = node->AsBool();
      inventory_.routes = routes.value_or(false);
      if (!routes.ok()) BadValue(*node, absl::StrCat(QuotedExcerpt(text), " is not true or false"));
    }
  }

  void ReadLoadBalancer(const YamlNode& root) {
    const YamlNode* section = Section(root, "loadBalancer", {"addressPool"});
    if (section == nullptr) return;
    std::string text;
    const YamlNode* node = Required(*section, "addressPool", text);
    if (node == nullptr) return;
    const absl::StatusOr<Cidr> pool = Cidr::Parse(text);
    if (!pool.ok()) {
      BadValue(*node, pool.status().message());
    } else if (pool->first().is_unspecified()) {
      BadValue(*node, absl::StrCat("must not hold ", pool->first().ToString()));
    } else {
      inventory_.address_pool = *pool;
    }
  }

  void ReadVolumes(const YamlNode& root) {
    const YamlNode* section = Section(root, "volumes", {"csiDriver", "disks"});
    if (section == nullptr) return;
    Required(*section, "csiDriver", inventory_.csi_driver);
    const YamlNode* disks = section->Find("disks");
    if (disks == nullptr) return;
    if (disks->kind != YamlKind::kList) {
      BadValue(*disks, "expected a list");
      return;
    }
    for (const YamlNode& item : disks->items) {
      if (!ExpectMap(item, "a disk", {"id", "region", "zones"})) continue;
      Disk disk{.zones = Words(item, "zones")};
      Scalar(item, "region", disk.region);
      std::string id;
      const YamlNode* node = Required(item, "id", id);
      if (node != nullptr && !inventory_.disks.emplace(id, std::move(disk)).second) {
        BadValue(*node, absl::StrCat(QuotedExcerpt(id), " is listed twice"));
      }
    }
  }

  void ReadMachines(const YamlNode& root) {
    // A file cut short must not read as "every machine is gone".
    const YamlNode* list = root.Find("instances");
    if (list == nullptr || list->kind != YamlKind::kList) {
      Mistake(list == nullptr ? root : *list,
              "instances must be a list; write \"instances: []\" if there are none");
      return;
    }
    inventory_.machines.reserve(list->items.size());
    for (const YamlNode& item : list->items) {
      Machine& machine = inventory_.machines.emplace_back();
      if (ExpectMap(item, "an instance",
                    {"name", "id", "state", "type", "region", "zone", "labels", "addresses",
                     "podCIDRs"})) {
        ReadMachine(*list, item, machine);
      }
    }
  }

  void ReadMachine(const YamlNode& list, const YamlNode& item, Machine& machine) {
    const auto enter = [&](const YamlNode& node, const std::string& value, auto& index) {
      const auto [entry, is_new] = index.emplace(value, inventory_.machines.size() - 1);
      if (!IsOneWord(value)) BadValue(node, absl::StrCat(QuotedExcerpt(value), " holds a space"));
      if (is_new) return;
      BadValue(node, absl::StrCat(QuotedExcerpt(value), " is already used by the instance on line ",
                                  list.items[entry->second].line));
    };
    if (const YamlNode* node = Required(item, "name", machine.name)) {
      absl::AsciiStrToLower(&machine.name);
      enter(*node, machine.name, inventory_.index_by_name);
    }
    if (const YamlNode* node = Required(item, "id", machine.id)) {
      enter(*node, machine.id, inventory_.index_by_id);
    }
    if (std::string text; const YamlNode* node = Scalar(item, "state", text)) {
      Choose(*node, text, kStateWords, machine.state);
    }
    Scalar(item, "type", machine.type);
    Scalar(item, "region", machine.region);
    Scalar(item, "zone", machine.zone);
    if (const YamlNode* labels = item.Find("labels")) ReadLabels(*labels, machine);
    if (const YamlNode* addresses = item.Find("addresses")) ReadAddresses(*addresses, machine);
    for (const std::string& text : Words(item, "podCIDRs")) {
      const absl::StatusOr<Cidr> cidr = Cidr::Parse(text);
      if (cidr.ok()) machine.pod_cidrs.push_back(*cidr);
      if (!cidr.ok()) BadValue(*item.Find("podCIDRs"), cidr.status().message());
    }
  }

  void ReadLabels(const YamlNode& labels, Machine& machine) {
    if (labels.kind != YamlKind::kMap) {
      BadValue(labels, "expected a map");
      return;
    }
    for (const YamlNode& label : labels.items) {
      if (label.kind == YamlKind::kList || label.kind == YamlKind::kMap) {
        BadValue(label, "expected a single value");
      }
      machine.labels.emplace_back(KeyOf(label), absl::StripAsciiWhitespace(label.text));
    }
  }

  void ReadAddresses(const YamlNode& addresses, Machine& machine) {
    if (addresses.kind != YamlKind::kList) {
      BadValue(addresses, "expected a list");
      return;
    }
    for (const YamlNode& item : addresses.items) {
      if (ExpectMap(item, "an address", {"type", "address"})) ReadAddress(item, machine);
    }
  }

  void ReadAddress(const YamlNode& item, Machine& machine) {
    std::string word;
    std::string address;
    pb::NodeAddressType type = pb::NODE_ADDRESS_TYPE_UNSPECIFIED;
    const YamlNode* type_node = Required(item, "type", word);
    const YamlNode* node = Required(item, "address", address);
    if (type_node == nullptr || !Choose(*type_node, word, kAddressTypeWords, type)) return;
    if (node == nullptr) return;
    if (type == pb::NODE_ADDRESS_TYPE_INTERNAL_IP || type == pb::NODE_ADDRESS_TYPE_EXTERNAL_IP) {
      const absl::StatusOr<IpAddress> ip = IpAddress::Parse(address);
      if (ip.ok()) address = ip->ToString();
      if (!ip.ok()) BadValue(*node, ip.status().message());
    } else if (!IsHostName(address)) {
      BadValue(*node, absl::StrCat(QuotedExcerpt(address), " is not a host name"));
    }
    auto& all = machine.addresses;
    if (std::find(all.begin(), all.end(), std::pair(type, address)) != all.end()) {
      BadValue(*node, absl::StrCat(QuotedExcerpt(address), " is listed twice"));
    }
    all.emplace_back(type, std::move(address));
  }

  Inventory inventory_;
  std::vector<std::pair<int, std::string>> mistakes_;
};

// Values go into protobuf strings. A comment may be in any encoding.
absl::Status CheckEncoding(const YamlNode& node) {
  if (ToValidUtf8(node.key) != node.key || ToValidUtf8(node.text) != node.text) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", node.line, ": it is not UTF-8; save the file in that encoding"));
  }
  for (const YamlNode& item : node.items) HAWSER_RETURN_IF_ERROR(CheckEncoding(item));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Inventory> ParseInventory(absl::string_view text) {
  HAWSER_ASSIGN_OR_RETURN(const YamlNode root, ParseYaml(text));
  if (root.kind == YamlKind::kNull) {
    return absl::InvalidArgumentError(
        "the file is empty; write \"instances: []\" if there are no instances");
  }
  HAWSER_RETURN_IF_ERROR(CheckEncoding(root));
  return InventoryParser().Parse(root);
}

}  // namespace hawser::local
