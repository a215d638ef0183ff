#include "host/providers/sight.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "host/kube/model/names.h"
#include "host/providers/description.h"

namespace hawser::host {
namespace {

constexpr size_t kFirstProbe = 3;
constexpr size_t kNodesPerRound = 400;
// How often a plugin is asked again about a Node that it disowns, and one that it fails on.
constexpr absl::Duration kDisownedAgain = absl::Minutes(1);
constexpr absl::Duration kFailedAgain = absl::Seconds(10);

const Gauge& BlindGauge() {
  static const Gauge gauge("hawser_plugin_blind",
                           "1 while the plugin has Ready Nodes and finds none of its instances.",
                           {"plugin"});
  return gauge;
}

bool AnyNode(const kube::Node& /*node*/) { return true; }

}  // namespace

Sight::Sight(Executor& executor, Plugin& plugin, PluginId id, Ownership& ownership,
             InstanceBatcher& instances, kube::Store<kube::Node>& nodes,
             kube::EventRecorder& events, absl::Duration period)
    : executor_(executor),
      plugin_(plugin),
      id_(id),
      ownership_(ownership),
      instances_(instances),
      nodes_(nodes),
      events_(events),
      period_(period) {
  BlindGauge().Set({plugin_.name()}, 0);
  subscriptions_.push_back(ownership_.OnPluginUp([this](PluginId up) {
    if (up != id_) return;
    up_since_ = executor_.Now();
    came_up_.Notify();
  }));
  subscriptions_.push_back(nodes_.OnChange([this](const NodePtr& /*before*/, const NodePtr& after) {
    if (after != nullptr && !kube::IsUninitialized(*after) &&
        ownership_.SightingOf(id_, *after).asked_at == absl::InfinitePast() &&
        ownership_.OwnerOf(*after).IsCandidate(id_)) {
      SurveySoon();
    }
  }));
  tasks_.Spawn(Watch());
}

Task<absl::Status> Sight::Confirm() { return Confirm(executor_.Now() - absl::Seconds(1)); }

Task<absl::Status> Sight::Confirm(absl::Time since) {
  while (true) {
    HAWSER_CO_RETURN_IF_ERROR(co_await AwaitUp(plugin_, executor_));
    if (!plugin_.capabilities().instances()) co_return absl::OkStatus();
    if (epoch_ == ownership_.epoch(id_)) {
      if (verdict_.ok() && ownership_.last_found(id_) >= since) co_return verdict_;
      if (judged_at_ >= since) co_return verdict_;
    }
    Future<Done> judged = judged_.Wait();
    if (!judging_) tasks_.Spawn(Judge());
    co_await judged;
  }
}

Task<absl::Status> Sight::VouchForAbsence(absl::Time asked_at) {
  const absl::Time since = executor_.Now();
  HAWSER_CO_RETURN_IF_ERROR(co_await Confirm(since));
  if (up_since_ > asked_at) {
    co_return absl::UnavailableError(
        absl::StrCat("plugin ", plugin_.name(), " has restarted since it answered"));
  }
  co_return ownership_.last_found(id_) >= since || !plugin_.capabilities().instances()
      ? absl::OkStatus()
      : doubt_;
}

Task<> Sight::Watch() {
  while (true) {
    (co_await Confirm(executor_.Now() - period_ / 2)).IgnoreError();  // Judge() has reported it.
    SurveySoon();
    co_await came_up_.WaitFor(executor_, period_);
  }
}

Task<> Sight::Judge() {
  judging_ = true;
  const absl::Time started = executor_.Now();
  const uint64_t epoch = ownership_.epoch(id_);
  const bool first = epoch != epoch_;
  Tally tally;
  if (first) tally = co_await Ask(NodesToSurvey(/*all_doubtful=*/true), /*until_found=*/false);
  if (!tally.found) tally = co_await Probe();

  const bool was_held = !first && !verdict_.ok();
  if (tally.found || tally.missed != nullptr || tally.error.ok()) {
    doubt_ = absl::OkStatus();
    SetBlind(tally.found ? nullptr : tally.missed);
  } else {
    // Errors show nothing either way. They leave a verdict as it is, if there is one yet.
    doubt_ = Annotate(tally.error, absl::StrCat("plugin ", plugin_.name(),
                                                " cannot yet show that it finds its Nodes"));
    if (first) verdict_ = doubt_;
  }
  epoch_ = epoch;
  judged_at_ = started;
  judging_ = false;
  if (was_held && verdict_.ok()) restored_.Notify();
  judged_.Notify();
}

Task<Sight::Tally> Sight::Probe() {
  const std::vector<NodePtr> ready = ownership_.ExpectedNodes(id_, 1, kube::IsReady);
  if (ready.empty()) co_return Tally{};
  // A plugin that is blind already gets one call a round, over its Nodes in turn.
  const size_t count = blind_ ? LimitsOf(plugin_).instances_per_call / 2 : kFirstProbe;
  std::vector<NodePtr> sample = ownership_.ExpectedNodes(id_, count, AnyNode);
  if (std::find(sample.begin(), sample.end(), ready.front()) == sample.end()) {
    sample.push_back(ready.front());
  }
  Tally tally = co_await Ask(std::move(sample), /*until_found=*/true);
  if (tally.found || tally.missed == nullptr || blind_) co_return tally;
  const Tally all =
      co_await Ask(ownership_.ExpectedNodes(id_, SIZE_MAX, AnyNode), /*until_found=*/true);
  tally.found = all.found;
  co_return tally;
}

Task<Sight::Tally> Sight::Ask(std::vector<NodePtr> nodes, bool until_found) {
  Tally tally;
  for (size_t from = 0; from < nodes.size() && !(until_found && tally.found);
       from += kNodesPerRound) {
    std::vector<Future<InstanceAnswer>> answers;
    for (size_t i = from; i < std::min(nodes.size(), from + kNodesPerRound); ++i) {
      answers.push_back(instances_.LookUp(nodes[i], pb::PURPOSE_CHECK));
    }
    for (size_t i = 0; i < answers.size(); ++i) {
      const InstanceAnswer answer = co_await answers[i];
      if (IsFound(answer.state())) {
        tally.found = true;
      } else if (answer.state() == pb::INSTANCE_STATE_UNSPECIFIED) {
        tally.error = absl::UnavailableError(answer.instance.result().message());
      } else if (answer.state() != pb::INSTANCE_STATE_NOT_MANAGED && tally.missed == nullptr &&
                 kube::IsReady(*nodes[from + i])) {
        tally.missed = nodes[from + i];
      }
    }
  }
  co_return tally;
}

// Tainted Nodes are left out: the node controller is asking about them.
std::vector<NodePtr> Sight::NodesToSurvey(bool all_doubtful) const {
  std::vector<NodePtr> wanted;
  for (const auto& [name, node] : nodes_.objects()) {
    const Sighting& sighting = ownership_.SightingOf(id_, *node);
    if (IsFound(sighting.state) || kube::IsUninitialized(*node)) continue;
    const NodeOwner owner = ownership_.OwnerOf(*node);
    if (!owner.IsCandidate(id_)) continue;
    const bool answered = sighting.state != pb::INSTANCE_STATE_UNSPECIFIED;
    if (answered && owner.owner.has_value()) continue;
    const absl::Duration age = executor_.Now() - sighting.asked_at;
    if (all_doubtful || age >= (answered ? kDisownedAgain : kFailedAgain)) wanted.push_back(node);
  }
  return wanted;
}

void Sight::SurveySoon() {
  survey_wanted_ = true;
  if (!surveying_) tasks_.Spawn(SurveyNewNodes());
}

Task<> Sight::SurveyNewNodes() {
  surveying_ = true;
  co_await Sleep(executor_, absl::ZeroDuration());
  while (std::exchange(survey_wanted_, false)) {
    // Until the epoch's first judgement, the survey is that one's.
    if (!plugin_.health().ok() || !plugin_.capabilities().instances() ||
        epoch_ != ownership_.epoch(id_)) {
      break;
    }
    co_await Ask(NodesToSurvey(/*all_doubtful=*/false), /*until_found=*/false);
  }
  surveying_ = false;
}

void Sight::SetBlind(const NodePtr& missed) {
  const bool was_blind = std::exchange(blind_, missed != nullptr);
  BlindGauge().Set({plugin_.name()}, blind_ ? 1 : 0);
  if (!blind_) {
    verdict_ = absl::OkStatus();
    if (was_blind) LogInfo("Plugin finds its Nodes again", {{"plugin", plugin_.name()}});
    return;
  }
  verdict_ = absl::FailedPreconditionError(
      absl::StrCat("plugin ", plugin_.name(),
                   " is blind: it has Ready Nodes and finds none of its instances; check its "
                   "account, region and permissions"));
  if (was_blind) return;
  const std::string message = absl::StrCat(
      "No Node is deleted and no load balancer or route is changed, because ", verdict_.message());
  LogError(message, {{"plugin", plugin_.name()}, {"node", missed->name}});
  events_.Record(missed->ref(), kube::EventType::kWarning, "PluginBlind", message);
}

}  // namespace hawser::host
