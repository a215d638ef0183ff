#include "host/ctl/status/summary.h"

#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "host/kube/model/names.h"
#include "host/kube/model/timestamp.h"

namespace hawser::host::ctl {
namespace {

// Allows for a laptop's clock.
constexpr absl::Duration kClockSkew = absl::Seconds(15);

// Finds the objects that are waiting or failing. The leader knows best; without it, the objects
// and their Events tell most of it.
class ProblemFinder {
 public:
  explicit ProblemFinder(const Json& warnings) {
    for (const Json& event : warnings) {
      const Json*& latest =
          events_[{TextAt(event, {"involvedObject", "uid"}), TextAt(event, {"reason"})}];
      if (latest == nullptr ||
          TextAt(*latest, {"lastTimestamp"}) <= TextAt(event, {"lastTimestamp"})) {
        latest = &event;
      }
    }
  }

  void LookAt(const kube::Node& node) {
    if (kube::IsUninitialized(node) &&
        !AddEvent("Node", node.name, node.uid, "FailedToInitialize")) {
      Add("Node", node.name, "Uninitialized", "It has the uninitialized taint",
          kube::Timestamp(node.created));
    }
    if (!kube::IsReady(node)) AddEvent("Node", node.name, node.uid, "NodeDeletionBlocked");
    if (node.pod_cidrs.empty()) {
      AddEvent("Route", node.name, node.uid, "NoPodCIDR");
    } else if (node.network_unavailable_reason == "NoRouteCreated" &&
               !AddEvent("Route", node.name, node.uid, "FailedToCreateRoute")) {
      Add("Route", node.name, "NoRouteCreated", "Its network is unavailable", "");
    }
  }

  void LookAt(const kube::Service& service) {
    const std::string key = service.key();
    for (const kube::Condition& condition : service.conditions) {
      if (condition.type != kube::kLoadBalancerCondition ||
          condition.status == kube::ConditionStatus::kTrue)
        continue;
      return Add("LoadBalancer", key, condition.reason, condition.message, "");
    }
    if (service.deleting && !service.annotations.Get(kube::kOwnerAnnotation).empty()) {
      return Add("LoadBalancer", key, "Deleting", "Its load balancer is not deleted yet", "");
    }
    if (!kube::IsLoadBalancer(service) || !service.ingress.empty() ||
        AddEvent("LoadBalancer", key, service.uid, "LoadBalancerNotServed") ||
        AddEvent("LoadBalancer", key, service.uid, "SyncLoadBalancerFailed")) {
      return;
    }
    const std::string& name = service.spec.load_balancer_class;
    if ((name.empty() || absl::StartsWith(name, kube::kHawserPrefix)) &&
        service.annotations.Get(kube::kProviderKey) != kube::kNoProvider) {
      Add("LoadBalancer", key, "Pending", "It has no address yet", "");
    }
  }

  void TakeLeadersWord(const Json& controller) {
    for (const Json& problem : At(controller, {"problems"})) {
      std::string kind = TextAt(problem, {"kind"});
      if (kind == "Service") kind = "LoadBalancer";
      if (At(controller, {"name"}) == "route") kind = "Route";
      Add(kind, TextAt(problem, {"name"}), TextAt(problem, {"reason"}),
          TextAt(problem, {"message"}), TextAt(problem, {"since"}));
    }
  }

  [[nodiscard]] Json List() const {
    Json list = Json::array();
    for (const auto& [key, problem] : problems_) list.push_back(problem);
    return list;
  }

 private:
  void Add(const std::string& kind, const std::string& name, const std::string& reason,
           const std::string& message, const std::string& since) {
    const bool waiting = reason == "Pending" || reason == "Uninitialized" || reason == "Deleting";
    problems_[{kind, name}] = {
        {"kind", kind},       {"name", name},
        {"reason", reason},   {"state", waiting ? "waiting" : "failing"},
        {"message", message}, {"since", since.empty() ? Json() : Json(since)}};
  }

  // Returns whether the object has such an Event.
  bool AddEvent(const std::string& kind, const std::string& name, const std::string& uid,
                const std::string& reason) {
    const auto found = events_.find({uid, reason});
    if (found == events_.end()) return false;
    Add(kind, name, reason, TextAt(*found->second, {"message"}),
        TextAt(*found->second, {"firstTimestamp"}));
    return true;
  }

  using Key = std::pair<std::string, std::string>;
  std::map<Key, const Json*> events_;  // By UID and reason.
  std::map<Key, Json> problems_;       // By kind and name.
};

void RenderLeader(const Json& leader, absl::Time now, Page& page) {
  const std::string state = TextAt(leader, {"state"});
  const std::string lease = "Lease " + TextAt(leader, {"lease"});
  Cells line = {{"Leader:          ", Tone::kStrong}};
  if (state == "held") {
    line.push_back({TextAt(leader, {"identity"}), Tone::kGood});
    line.push_back({absl::StrCat(" for ", Age(TextAt(leader, {"since"}), now), " (", lease, ")")});
  } else if (state == "expired") {
    line.push_back({"none", Tone::kBad});
    line.push_back({absl::StrCat(" (", TextAt(leader, {"identity"}), " has stopped renewing the ",
                                 lease, ")")});
  } else if (state == "vacant") {
    line.push_back({"none", Tone::kBad});
    line.push_back({absl::StrCat(" (nobody holds the ", lease, ")")});
  } else {
    line.push_back({state == "off" ? "no election (--leader-elect=false)" : "unknown"});
  }
  page.Line(line);
}

void RenderPlugins(const Json& plugins, Page& page) {
  std::vector<Cells> rows;
  for (const Json& plugin : plugins) {
    Cell state{"up", Tone::kGood};
    std::string detail =
        absl::StrJoin(At(plugin, {"capabilities"}), ", ",
                      [](std::string* out, const Json& name) { *out += TextAt(name, {}); });
    if (!FlagAt(plugin, {"up"})) {
      state = {"down", Tone::kBad};
      detail = TextAt(plugin, {"error"});
    } else if (FlagAt(plugin, {"blind"})) {
      state = {"blind", Tone::kBad};
      detail = "It finds none of its instances: check its account, region and permissions";
    }
    rows.push_back(
        {{TextAt(plugin, {"name"})},
         state,
         {absl::StrCat(TextAt(plugin, {"implementation"}), " ", TextAt(plugin, {"version"}))},
         {detail}});
  }
  page.Gap();
  if (!rows.empty()) page.Table({"PLUGIN", "STATE", "VERSION", "DETAIL"}, std::move(rows));
}

void RenderProblems(const Json& problems, absl::Time now, Page& page) {
  constexpr size_t kMostRows = 100;
  page.Gap();
  if (problems.empty()) return page.Line({{"Nothing is waiting or failing.", Tone::kGood}});
  std::vector<Cells> rows;
  for (const char* state : {"failing", "waiting"}) {
    for (const Json& problem : problems) {
      if (At(problem, {"state"}) != state || rows.size() == kMostRows) continue;
      rows.push_back(
          {{TextAt(problem, {"kind"})},
           {TextAt(problem, {"name"})},
           {state, state[0] == 'f' ? Tone::kBad : Tone::kNotice},
           {Age(TextAt(problem, {"since"}), now)},
           {absl::StrCat(TextAt(problem, {"reason"}), ": ", TextAt(problem, {"message"}))}});
    }
  }
  page.Table({"KIND", "NAME", "STATE", "FOR", "REASON"}, std::move(rows));
  if (problems.size() > kMostRows) {
    page.Line(
        {{absl::StrCat("... and ", problems.size() - kMostRows, " more; -o json lists them all")}});
  }
}

}  // namespace

bool IsHeld(const Json& lease, absl::Time now) {
  absl::Time renewed;
  return !TextAt(lease, {"spec", "holderIdentity"}).empty() &&
         absl::ParseTime(absl::RFC3339_full, TextAt(lease, {"spec", "renewTime"}), &renewed,
                         nullptr) &&
         now < renewed + absl::Seconds(IntegerAt(lease, {"spec", "leaseDurationSeconds"})) +
                   kClockSkew;
}

Json LeaderJson(const std::string& key, const Json& lease, absl::Time now) {
  const std::string holder = TextAt(lease, {"spec", "holderIdentity"});
  if (holder.empty()) return {{"lease", key}, {"state", "vacant"}};
  return {{"lease", key},
          {"state", IsHeld(lease, now) ? "held" : "expired"},
          {"identity", holder},
          {"since", At(lease, {"spec", "acquireTime"})}};
}

Json Summarize(const Observations& seen) {
  ProblemFinder finder(seen.warnings);
  int initialized = 0;
  int with_cidr = 0;
  int routed = 0;
  for (const auto& [name, node] : seen.nodes.objects()) {
    finder.LookAt(*node);
    initialized += kube::IsUninitialized(*node) ? 0 : 1;
    with_cidr += node->pod_cidrs.empty() ? 0 : 1;
    routed += node->network_unavailable_reason == "RouteCreated" ? 1 : 0;
  }
  int balancers = 0;
  int addressed = 0;
  for (const auto& [key, service] : seen.services.objects()) {
    finder.LookAt(*service);
    balancers += kube::IsLoadBalancer(*service) ? 1 : 0;
    addressed += service->ingress.empty() ? 0 : 1;
  }
  for (const Json& controller : At(seen.host, {"controllers"})) finder.TakeLeadersWord(controller);
  return {{"leader", seen.leader},
          {"version", At(seen.host, {"version"})},
          {"plugins", At(seen.host, {"plugins"})},
          {"nodes",
           {{"total", seen.nodes.objects().size()},
            {"initialized", initialized},
            {"withPodCIDR", with_cidr},
            {"routed", routed}}},
          {"loadBalancers", {{"total", balancers}, {"withAddress", addressed}}},
          {"problems", finder.List()},
          {"notes", seen.notes}};
}

void RenderStatusAt(const Json& status, absl::Time now, Page& page) {
  RenderLeader(At(status, {"leader"}), now, page);
  if (const std::string version = TextAt(status, {"version"}); !version.empty()) {
    page.Line({{"Version:         ", Tone::kStrong}, {version}});
  }
  const auto share = [&status](const char* of, const char* part, const char* whole,
                               const char* what) {
    return Cell{absl::StrCat(IntegerAt(status, {of, part}), " of ", IntegerAt(status, {of, whole}),
                             " ", what)};
  };
  page.Line({{"Nodes:           ", Tone::kStrong},
             share("nodes", "initialized", "total", "initialized")});
  page.Line({{"Load balancers:  ", Tone::kStrong},
             share("loadBalancers", "withAddress", "total", "with an address")});
  if (IntegerAt(status, {"nodes", "routed"}) > 0) {
    page.Line({{"Routes:          ", Tone::kStrong},
               share("nodes", "routed", "withPodCIDR", "Nodes routed")});
  }
  RenderPlugins(At(status, {"plugins"}), page);
  RenderProblems(At(status, {"problems"}), now, page);
  if (!At(status, {"notes"}).empty()) page.Gap();
  for (const Json& note : At(status, {"notes"})) {
    page.Paragraph({{"Note: ", Tone::kNotice}}, {TextAt(note, {})});
  }
}

}  // namespace hawser::host::ctl
