#include "sdk/conformance/fixture.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/files.h"
#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/base/suggest.h"
#include "hawser/base/text.h"
#include "hawser/base/yaml.h"

namespace hawser::conformance {
namespace {

using Kind = YamlNode::Kind;
using Words = std::vector<std::string>;

constexpr size_t kMostMistakes = 20;
// A batch must have room for them beside other Nodes, and every ensure makes them backends.
constexpr size_t kMostInstances = 100;

// Collects the mistakes, and reads on as if each bad value were absent.
class FixtureReader {
 public:
  absl::StatusOr<Fixture> Read(const YamlNode& root) {
    Keys(root, {"clusterName", "instances", "absentProviderID", "malformedProviderID",
                "loadBalancer", "routes", "volumes", "commands"});
    if (std::string name = Text(root, "clusterName"); !name.empty()) out_.cluster_name = name;
    const std::vector<YamlNode>& instances = List(root, "instances");
    if (instances.size() > kMostInstances) {
      Mistake(*root.Find("instances"), absl::StrCat("more than ", kMostInstances, " instances"));
    } else {
      for (const YamlNode& entry : instances) ReadInstance(entry);
    }
    if (out_.InState(pb::INSTANCE_STATE_RUNNING).empty() && mistakes_.empty()) {
      Mistake(root, "instances must list at least one that is running");
    }
    ReadAbsentId(root);
    out_.malformed_provider_id = Text(root, "malformedProviderID");
    if (const YamlNode* section = root.Find("loadBalancer")) ReadBalancer(*section);
    if (const YamlNode* section = root.Find("routes")) ReadRoutes(*section);
    for (const YamlNode& entry : List(root, "volumes")) ReadVolume(entry);
    if (const YamlNode* section = root.Find("commands")) ReadCommands(*section);
    if (mistakes_.empty()) return std::move(out_);
    return absl::InvalidArgumentError(absl::StrJoin(mistakes_, "\n  "));
  }

 private:
  void Note(std::string mistake) {
    if (mistakes_.size() < kMostMistakes) mistakes_.push_back(std::move(mistake));
  }

  void Mistake(const YamlNode& at, absl::string_view what) {
    Note(absl::StrCat("line ", std::max(at.line, 1), ": ", what));
  }

  void Keys(const YamlNode& map, const Words& known) {
    if (map.kind != Kind::kMap) {
      return Mistake(map, absl::StrCat("expected a map with keys such as ", known.front()));
    }
    for (const YamlNode& member : map.items) {
      const absl::string_view key = absl::StripAsciiWhitespace(member.key);
      const auto same = [key](const std::string& name) {
        return absl::EqualsIgnoreCase(key, name);
      };
      if (std::none_of(known.begin(), known.end(), same)) {
        Mistake(member, absl::StrCat("unknown key ", QuotedExcerpt(key), DidYouMean(key, known)));
      } else if (const YamlNode* first = map.Find(key); first != nullptr && first < &member) {
        Mistake(member, absl::StrCat(key, " comes twice"));
      }
    }
  }

  std::string Scalar(const YamlNode& node) {
    const absl::StatusOr<std::string> text = node.AsString();
    if (!text.ok()) Note(std::string(text.status().message()));
    if (text.ok() && ToValidUtf8(*text) != *text) Mistake(node, "the text is not valid UTF-8");
    return text.value_or("");
  }

  std::string Text(const YamlNode& map, absl::string_view key) {
    const YamlNode* node = map.Find(key);
    return node == nullptr ? "" : Scalar(*node);
  }

  std::string Required(const YamlNode& map, absl::string_view key) {
    std::string text = Text(map, key);
    if (text.empty() && map.kind == Kind::kMap) Mistake(map, absl::StrCat(key, " is required"));
    return text;
  }

  const std::vector<YamlNode>& Items(const YamlNode& map, absl::string_view key, Kind kind) {
    static const std::vector<YamlNode> none;
    const YamlNode* node = map.Find(key);
    if (node == nullptr) return none;
    if (node->kind == kind) return node->items;
    Mistake(*node, absl::StrCat(key, " must be a ", kind == Kind::kList ? "list" : "map"));
    return none;
  }

  const std::vector<YamlNode>& List(const YamlNode& map, absl::string_view key) {
    return Items(map, key, Kind::kList);
  }

  template <typename Map>
  void ReadMap(const YamlNode& map, absl::string_view key, Map& into) {
    for (const YamlNode& member : Items(map, key, Kind::kMap)) {
      const std::string name(absl::StripAsciiWhitespace(member.key));
      if (!IsKey(name)) Mistake(member, absl::StrCat(QuotedExcerpt(name), " is not a valid key"));
      into[name] = member.kind == Kind::kNull ? "" : Scalar(member);
    }
  }

  // The word's place in `words`, from 1, which is its number in the protocol's enum.
  int Choice(const YamlNode& at, const std::string& text, const Words& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (absl::EqualsIgnoreCase(text, words[i])) return static_cast<int>(i) + 1;
    }
    Mistake(at, absl::StrCat(QuotedExcerpt(text), " is none of ", absl::StrJoin(words, ", ")));
    return 0;
  }

  std::optional<Cidr> Range(const YamlNode& node) {
    const absl::StatusOr<Cidr> range = Cidr::Parse(Scalar(node));
    if (range.ok()) return *range;
    Mistake(node, range.status().message());
    return std::nullopt;
  }

  void ReadInstance(const YamlNode& entry) {
    Keys(entry, {"name", "providerID", "state", "type", "zone", "region", "labels", "addresses",
                 "podCIDRs"});
    pb::Instance& instance = out_.instances.emplace_back();
    instance.set_node_name(Required(entry, "name"));
    instance.set_provider_id(Required(entry, "providerID"));
    for (const std::string& key : std::set{instance.node_name(), instance.provider_id()}) {
      if (!key.empty() && !instance_keys_.insert(key).second) {
        Mistake(entry, absl::StrCat("another instance has ", QuotedExcerpt(key), " too"));
      }
    }
    const std::string state = Text(entry, "state");
    instance.set_state(static_cast<pb::InstanceState>(
        Choice(entry, state.empty() ? "running" : state, {"running", "stopped", "terminated"})));
    instance.set_instance_type(Text(entry, "type"));
    instance.set_zone(Text(entry, "zone"));
    instance.set_region(Text(entry, "region"));
    ReadMap(entry, "labels", *instance.mutable_labels());
    for (const YamlNode& item : List(entry, "addresses")) {
      Keys(item, {"type", "address"});
      pb::NodeAddress& address = *instance.add_addresses();
      address.set_type(static_cast<pb::NodeAddressType>(
          Choice(item, Text(item, "type"),
                 {"InternalIP", "ExternalIP", "Hostname", "InternalDNS", "ExternalDNS"})));
      address.set_address(Required(item, "address"));
    }
    for (const YamlNode& item : List(entry, "podCIDRs")) {
      if (const std::optional<Cidr> range = Range(item)) instance.add_pod_cidrs(range->ToString());
    }
  }

  void ReadAbsentId(const YamlNode& root) {
    out_.absent_provider_id = Required(root, "absentProviderID");
    if (!out_.absent_provider_id.empty() && out_.MostAbsentIds() < 10'000) {
      Mistake(*root.Find("absentProviderID"),
              "absentProviderID needs at least four #, each of which becomes a digit; put it in "
              "quotes");
    }
  }

  void ReadBalancer(const YamlNode& section) {
    Keys(section, {"class", "annotations", "invalidAnnotations", "port", "endpoints"});
    out_.load_balancer_class = Text(section, "class");
    ReadMap(section, "annotations", out_.annotations);
    ReadMap(section, "invalidAnnotations", out_.invalid_annotations);
    if (const YamlNode* port = section.Find("port");
        port != nullptr &&
        (!absl::SimpleAtoi(Scalar(*port), &out_.port) || out_.port < 1 || out_.port > 65534)) {
      Mistake(*port, "port must be from 1 to 65534, since the next one is used too");
    }
    for (const YamlNode& item : List(section, "endpoints")) {
      Keys(item, {"address", "node"});
      pb::Endpoint& endpoint = out_.endpoints.emplace_back();
      endpoint.set_address(Text(item, "address"));
      endpoint.set_node_name(Text(item, "node"));
      const absl::Status valid = IpAddress::Parse(endpoint.address()).status();
      if (!valid.ok()) Mistake(item, valid.message());
    }
    std::sort(out_.endpoints.begin(), out_.endpoints.end(),
              [](const auto& a, const auto& b) { return a.address() < b.address(); });
  }

  void ReadRoutes(const YamlNode& section) {
    Keys(section, {"cidrs"});
    std::vector<Cidr> seen;
    for (const YamlNode& item : List(section, "cidrs")) {
      const std::optional<Cidr> range = Range(item);
      if (!range.has_value()) continue;
      if (std::any_of(seen.begin(), seen.end(),
                      [&](const Cidr& c) { return c.Overlaps(*range); })) {
        return Mistake(item, absl::StrCat(range->ToString(), " overlaps an earlier range"));
      }
      // The cases use two of IPv4 and one of IPv6. Any other is never touched.
      if (range->is_v4() && out_.route_cidrs.size() < 2) {
        out_.route_cidrs.push_back(seen.emplace_back(*range).ToString());
      } else if (!range->is_v4() && out_.ipv6_route_cidr.empty()) {
        out_.ipv6_route_cidr = seen.emplace_back(*range).ToString();
      }
    }
    if (out_.route_cidrs.size() < 2) Mistake(section, "routes.cidrs needs two IPv4 ranges");
  }

  void ReadVolume(const YamlNode& entry) {
    Keys(entry, {"source", "driver", "id", "zones", "region", "absent"});
    Fixture::Volume& known = out_.volumes.emplace_back();
    known.volume.set_name(absl::StrCat("hawser-conformance-", out_.volumes.size()));
    known.volume.set_source(Required(entry, "source"));
    known.volume.set_csi_driver(Text(entry, "driver"));
    known.volume.set_id(Required(entry, "id"));
    for (const YamlNode& zone : List(entry, "zones")) known.zones.push_back(Scalar(zone));
    known.region = Text(entry, "region");
    if (const YamlNode* absent = entry.Find("absent")) {
      const absl::StatusOr<bool> value = absent->AsBool();
      if (!value.ok()) Note(std::string(value.status().message()));
      known.absent = value.value_or(false);
    }
  }

  void ReadCommands(const YamlNode& section) {
    Keys(section, {"listResources", "beginOutage", "endOutage"});
    out_.list_resources = Text(section, "listResources");
    out_.begin_outage = Text(section, "beginOutage");
    out_.end_outage = Text(section, "endOutage");
    if (out_.begin_outage.empty() != out_.end_outage.empty()) {
      Mistake(section, "beginOutage and endOutage go together");
    }
  }

  Fixture out_;
  Words mistakes_;
  std::set<std::string> instance_keys_;
};

}  // namespace

std::vector<pb::Instance> Fixture::InState(pb::InstanceState state) const {
  std::vector<pb::Instance> found = instances;
  std::erase_if(found, [state](const pb::Instance& instance) { return instance.state() != state; });
  return found;
}

std::vector<std::string> Fixture::AllRouteCidrs() const {
  std::vector<std::string> all = route_cidrs;
  if (!ipv6_route_cidr.empty()) all.push_back(ipv6_route_cidr);
  return all;
}

std::string Fixture::AbsentProviderId(int index) const {
  std::string id = absent_provider_id;
  for (auto place = id.rbegin(); place != id.rend(); ++place) {
    if (*place != '#') continue;
    *place = static_cast<char>('0' + index % 10);
    index /= 10;
  }
  return id;
}

int Fixture::MostAbsentIds() const {
  int most = 1;
  for (const char c : absent_provider_id) {
    if (c == '#' && most < 1'000'000) most *= 10;
  }
  return most;
}

absl::StatusOr<Fixture> LoadFixture(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadConfigFile(path));
  const absl::StatusOr<YamlNode> root = ParseYaml(text);
  if (!root.ok()) return Annotate(root.status(), path);
  absl::StatusOr<Fixture> fixture = FixtureReader().Read(*root);
  if (!fixture.ok()) return Annotate(fixture.status(), path);
  return fixture;
}

}  // namespace hawser::conformance
