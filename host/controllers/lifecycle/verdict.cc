#include "host/controllers/lifecycle/verdict.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "host/kube/model/names.h"

namespace hawser::host {
namespace {

Verdict Blocked(std::string why) { return {Verdict::Kind::kBlocked, std::move(why)}; }

// "Not found" is also what the wrong account, the wrong region and a new instance look like.
Verdict DecideNotFound(const kube::Node& node, const Case& facts) {
  if (facts.undescribed_candidate)
    return Blocked("a plugin that has not started yet might find it");
  if (node.ready == kube::ConditionStatus::kFalse) {
    return Blocked("its kubelet still reports, so the machine is alive");
  }
  if (facts.now - node.created <= facts.grace) {
    return Blocked(absl::StrCat("it is younger than --node-not-found-grace (",
                                absl::FormatDuration(facts.grace), ")"));
  }
  bool witnessed = false;
  bool all_see = true;
  for (const Testimony& testimony : facts.testimonies) {
    if (testimony.state != pb::INSTANCE_STATE_NOT_FOUND) continue;
    if (testimony.missed_for > facts.grace) return {Verdict::Kind::kDelete};
    witnessed = witnessed || testimony.witnessed;
    all_see = all_see && testimony.finds_others;
  }
  if (witnessed && all_see) return {Verdict::Kind::kDelete};
  return Blocked(
      absl::StrCat("no other Node of its region (\"", kube::RegionOf(node),
                   "\") was found as a witness, and the plugin has not itself seen the instance go "
                   "and stay away "
                   "for --node-not-found-grace; if the machine is gone, delete the Node"));
}

}  // namespace

Verdict Decide(const kube::Node& node, const Case& facts) {
  const auto count = [&facts](pb::InstanceState state) {
    return std::count_if(facts.testimonies.begin(), facts.testimonies.end(),
                         [state](const Testimony& testimony) { return testimony.state == state; });
  };
  if (kube::IsReady(node) || count(pb::INSTANCE_STATE_UNSPECIFIED) > 0 ||
      count(pb::INSTANCE_STATE_RUNNING) > 0) {
    return {};
  }
  if (const auto stopped = count(pb::INSTANCE_STATE_STOPPED); stopped > 0) {
    return {stopped == 1 ? Verdict::Kind::kShutDown : Verdict::Kind::kKeep};
  }
  const bool terminated = count(pb::INSTANCE_STATE_TERMINATED) > 0;
  if (node.provider_id.empty() || node.deleting ||
      (!terminated && count(pb::INSTANCE_STATE_NOT_FOUND) == 0)) {
    return {};
  }
  for (const Testimony& testimony : facts.testimonies) {
    if (!testimony.sight.ok()) return Blocked(std::string(testimony.sight.message()));
  }
  return terminated ? Verdict{Verdict::Kind::kDelete} : DecideNotFound(node, facts);
}

Patch PlanShutdownTaint(const kube::Node& node, bool wanted, bool out_of_service) {
  std::vector<kube::Taint> taints = node.taints;
  const auto set = [&](absl::string_view key, absl::string_view effect) {
    const auto same = [&](const kube::Taint& taint) {
      return taint.key == key && taint.effect == effect;
    };
    if (!wanted) {
      std::erase_if(taints, same);
    } else if (std::none_of(taints.begin(), taints.end(), same)) {
      taints.push_back({.key = std::string(key), .effect = std::string(effect)});
    }
  };
  set(kube::kShutdownTaint, "NoSchedule");
  if (out_of_service) set(kube::kOutOfServiceTaint, "NoExecute");
  Patch patch(kube::Subresource::kNone);
  patch.SetTaints(node, taints);
  return patch;
}

}  // namespace hawser::host
