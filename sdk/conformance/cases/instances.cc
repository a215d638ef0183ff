// GetInstances.

#include "sdk/conformance/steps/instances.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/steps/cloud.h"
#include "sdk/conformance/steps/inputs.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/ip.h"
#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

constexpr pb::InstanceState kIsRunning = pb::INSTANCE_STATE_RUNNING;
constexpr pb::Purpose kEveryPurpose[] = {pb::PURPOSE_INITIALIZE, pb::PURPOSE_REFRESH,
                                         pb::PURPOSE_CHECK};

// Calls `check` with what the fixture says of each running instance, and what the plugin says.
template <typename Check>
void ForEachFound(Trial& t, bool with_ids, Check check) {
  const std::vector<pb::Instance> known = t.fixture().InState(kIsRunning);
  for (const pb::Purpose purpose : {pb::PURPOSE_INITIALIZE, pb::PURPOSE_REFRESH}) {
    const auto found =
        ExpectRunning(t, LookUpRequest(t, NodesIn(t, kIsRunning, with_ids), purpose));
    for (size_t i = 0; i < known.size(); ++i) check(known[i], found[i]);
  }
}

void ExpectProviderId(Trial& t, const std::string& wanted, const pb::Instance& found) {
  t.Expect(found.provider_id() == wanted, absl::StrCat("the providerID ", wanted), Brief(found));
}

// The plugin need not repeat a providerID that the Node has, but must not give another.
void ExpectNoOtherId(Trial& t, const std::string& wanted, const pb::Instance& found) {
  if (!found.provider_id().empty()) ExpectProviderId(t, wanted, found);
}

void OneAnswerEach(Trial& t) {
  std::vector<pb::Node> nodes = NodesIn(t, kIsRunning);
  nodes.insert(nodes.begin(), AbsentNode(t.fixture(), 0));
  nodes.push_back(AbsentNode(t.fixture(), 1));
  LookUp(t, LookUpRequest(t, nodes));
  t.Expect(t.last()->status.ok(), "an answer for each Node");
}

void TwoNodesOneInstance(Trial& t) {
  pb::GetInstancesRequest request = OneLookUp(t);
  *request.add_nodes() = NewNode("hawser-conformance-twin", request.nodes(0).provider_id());
  ExpectRunning(t, request);
}

void NoNodes(Trial& t) {
  const pb::GetInstancesRequest request = LookUpRequest(t, {});
  // A query with no filter is answered by many clouds with every instance.
  ReadInstances(t, request, *t.Send("GetInstances", WithInputs(t, request)));
}

void ById(Trial& t) {
  ForEachFound(t, /*with_ids=*/true, [&](const pb::Instance& known, const pb::Instance& found) {
    ExpectNoOtherId(t, known.provider_id(), found);
  });
}

void ByIdUnderAnotherName(Trial& t) {
  pb::GetInstancesRequest request = OneLookUp(t);
  request.mutable_nodes(0)->set_name("hawser-conformance-renamed");
  ExpectNoOtherId(t, request.nodes(0).provider_id(), ExpectRunning(t, request).front());
}

// A machine was replaced, and its successor has its name.
void ByIdNotByName(Trial& t) {
  pb::GetInstancesRequest request = OneLookUp(t);
  request.mutable_nodes(0)->set_provider_id(t.fixture().AbsentProviderId(0));
  ExpectState(t, LookUp(t, request).front(), pb::INSTANCE_STATE_NOT_FOUND);
}

void ByName(Trial& t) {
  ForEachFound(t, /*with_ids=*/false, [&](const pb::Instance& known, const pb::Instance& found) {
    ExpectProviderId(t, known.provider_id(), found);
  });
}

void ExpectStateAlways(Trial& t, const std::vector<pb::Node>& nodes, pb::InstanceState state) {
  for (const pb::Purpose purpose : kEveryPurpose) {
    for (const pb::Instance& found : LookUp(t, LookUpRequest(t, nodes, purpose))) {
      ExpectState(t, found, state);
    }
  }
}

void RunningState(Trial& t) {
  std::vector<pb::Node> nodes = NodesIn(t, kIsRunning);
  // What the kubelet reports says nothing of the machine.
  nodes.front().set_ready(pb::CONDITION_STATUS_UNKNOWN);
  ExpectStateAlways(t, nodes, kIsRunning);
}

void StoppedState(Trial& t) {
  ExpectStateAlways(t, NodesIn(t, pb::INSTANCE_STATE_STOPPED), pb::INSTANCE_STATE_STOPPED);
}

void TerminatedState(Trial& t) {
  const std::vector<pb::Node> nodes = NodesIn(t, pb::INSTANCE_STATE_TERMINATED);
  for (const pb::Instance& found : LookUp(t, LookUpRequest(t, nodes, pb::PURPOSE_CHECK))) {
    t.Expect(IsGone(found), "INSTANCE_STATE_TERMINATED or INSTANCE_STATE_NOT_FOUND", Brief(found));
  }
}

void AbsentById(Trial& t) {
  ExpectStateAlways(t, {AbsentNode(t.fixture(), 0)}, pb::INSTANCE_STATE_NOT_FOUND);
}

void AbsentByName(Trial& t) {
  pb::Node node = AbsentNode(t.fixture(), 0);
  node.clear_provider_id();
  ExpectState(t, LookUp(t, LookUpRequest(t, {node}, pb::PURPOSE_INITIALIZE)).front(),
              pb::INSTANCE_STATE_NOT_FOUND);
}

// Some clouds fail a whole query for one id that does not exist.
void AbsentBesideRunning(Trial& t) {
  pb::GetInstancesRequest request = OneLookUp(t);
  *request.add_nodes() = AbsentNode(t.fixture(), 0);
  request.set_purpose(pb::PURPOSE_CHECK);
  const std::vector<pb::Instance> found = LookUp(t, request);
  ExpectState(t, found[0], kIsRunning);
  ExpectState(t, found[1], pb::INSTANCE_STATE_NOT_FOUND);
}

// Looks up a running Node and one with this providerID, in one call.
std::vector<pb::Instance> LookUpBeside(Trial& t, const std::string& provider_id) {
  const pb::Node bad = NewNode("hawser-conformance-bad", provider_id);
  return LookUp(t, LookUpRequest(t, {bad, NodesIn(t, kIsRunning).front()}, pb::PURPOSE_CHECK),
                bad.name());
}

constexpr char kForeignId[] = "hawser-conformance://another/cloud";

void ExpectNotGone(Trial& t, const std::string& provider_id) {
  const pb::Node bad = NewNode("hawser-conformance-bad", provider_id);
  const pb::Instance found = LookUp(t, LookUpRequest(t, {bad}, pb::PURPOSE_CHECK), bad.name())[0];
  t.Expect(StateOf(found) == pb::INSTANCE_STATE_NOT_MANAGED || !IsDone(found.result()),
           "INSTANCE_STATE_NOT_MANAGED, or a failure");
}

void ForeignId(Trial& t) { ExpectNotGone(t, kForeignId); }

void MalformedId(Trial& t) { ExpectNotGone(t, t.fixture().malformed_provider_id); }

void OneBadNode(Trial& t) {
  ExpectState(t, LookUpBeside(t, kForeignId)[1], kIsRunning);
  if (const std::string& id = t.fixture().malformed_provider_id; !id.empty()) {
    ExpectState(t, LookUpBeside(t, id)[1], kIsRunning);
  }
}

bool IsValidAddress(const pb::NodeAddress& address) {
  static const Pattern host_name("[!-~]{1,255}");
  if (address.type() == pb::NODE_ADDRESS_TYPE_INTERNAL_IP ||
      address.type() == pb::NODE_ADDRESS_TYPE_EXTERNAL_IP) {
    return IpAddress::Parse(address.address()).ok();
  }
  return address.type() != pb::NODE_ADDRESS_TYPE_UNSPECIFIED &&
         pb::NodeAddressType_IsValid(address.type()) && host_name.Matches(address.address());
}

void ValidAddresses(Trial& t) {
  ForEachFound(t, /*with_ids=*/true, [&](const pb::Instance& known, const pb::Instance& found) {
    const auto& all = found.addresses();
    for (const pb::NodeAddress& address : all) {
      t.Expect(IsValidAddress(address), "an address that is valid for its type", Brief(address));
    }
    for (const pb::NodeAddress& wanted : known.addresses()) {
      const auto same = [&](const pb::NodeAddress& address) {
        return address.type() == wanted.type() && SameAddress(address.address(), wanted.address());
      };
      t.Expect(std::any_of(all.begin(), all.end(), same),
               absl::StrCat("the fixture's address ", Brief(wanted)), Brief(found));
    }
  });
}

// The host rewrites a Node whenever the order differs.
void StableAddresses(Trial& t) {
  std::map<std::string, std::string> first;
  for (int i = 0; i < 3; ++i) {
    ForEachFound(t, /*with_ids=*/true, [&](const pb::Instance& known, const pb::Instance& found) {
      const std::string order = absl::StrJoin(
          found.addresses(), ", ", [](std::string* out, const auto& a) { *out += a.address(); });
      const std::string& before = first.try_emplace(known.node_name(), order).first->second;
      t.Expect(order == before, absl::StrCat("the same order as before: ", before), order);
    });
  }
}

void ExpectLabel(Trial& t, const std::string& what, const std::string& got,
                 const std::string& wanted) {
  const std::string shown = absl::StrCat(what, " ", Quoted(got));
  t.Expect(IsLabelValue(got), "a valid label value", shown);
  t.Expect(wanted.empty() || got == wanted, absl::StrCat("the fixture's ", Quoted(wanted)), shown);
}

void Topology(Trial& t) {
  ForEachFound(t, /*with_ids=*/true, [&](const pb::Instance& known, const pb::Instance& found) {
    ExpectLabel(t, "instance_type", found.instance_type(), known.instance_type());
    ExpectLabel(t, "zone", found.zone(), known.zone());
    ExpectLabel(t, "region", found.region(), known.region());
  });
}

void InstanceLabels(Trial& t) {
  ForEachFound(t, /*with_ids=*/true, [&](const pb::Instance& known, const pb::Instance& found) {
    for (const auto& [key, value] : found.labels()) {
      t.Expect(IsKey(key), "a valid label key", Quoted(key));
      ExpectLabel(t, key, value, "");
    }
    for (const auto& [key, value] : known.labels()) {
      if (t.Expect(found.labels().contains(key), absl::StrCat("the label ", key), Brief(found))) {
        ExpectLabel(t, key, found.labels().at(key), value);
      }
    }
  });
}

// Every call is as full as the plugin allows, and ends with an instance that exists: where a lost
// page or a query that was cut short would have had it.
void ManyNodes(Trial& t) {
  const std::vector<pb::Node> running = NodesIn(t, kIsRunning);
  const int total = std::min(t.lab().options().nodes, t.fixture().MostAbsentIds());
  const int per_call = InstancesPerCall(t.description());
  for (int sent = 0, call = 0; sent < total && t.ok(); sent += per_call, ++call) {
    pb::GetInstancesRequest request = LookUpRequest(t, {}, pb::PURPOSE_CHECK);
    for (int i = 1; i < std::min(per_call, total - sent); ++i) {
      *request.add_nodes() = AbsentNode(t.fixture(), sent + i);
    }
    *request.add_nodes() = running[call % running.size()];
    const std::vector<pb::Instance> found = LookUp(t, request);
    for (const pb::Instance& each : found) {
      ExpectState(t, each, &each == &found.back() ? kIsRunning : pb::INSTANCE_STATE_NOT_FOUND);
    }
  }
}

void PodRanges(Trial& t) {
  ForEachFound(t, /*with_ids=*/true, [&](const pb::Instance& known, const pb::Instance& found) {
    const auto& ranges = found.pod_cidrs();
    for (const std::string& range : ranges) {
      t.Expect(Cidr::Parse(range).ok(), "a valid CIDR", Quoted(range));
    }
    const auto& wanted = known.pod_cidrs();
    t.Expect(wanted.empty() ||
                 std::equal(ranges.begin(), ranges.end(), wanted.begin(), wanted.end(), SameCidr),
             absl::StrCat("the pod_cidrs ", absl::StrJoin(wanted, ", ")), Brief(found));
  });
}

// It comes first, while a plugin that writes to initialise still has that to do.
void InitialiseDryRun(Trial& t) {
  const Resources before = ListResources(t);
  auto request = LookUpRequest(t, NodesIn(t, kIsRunning), pb::PURPOSE_INITIALIZE);
  request.set_dry_run(true);
  ReadInstances(t, request, *t.Send("GetInstances", WithInputs(t, request)));
  ExpectResources(t, before, "since it was a dry run");
}

void LookUpsChangeNothing(Trial& t) {
  const Resources before = ListResources(t);
  for (const pb::Purpose purpose : {pb::PURPOSE_REFRESH, pb::PURPOSE_CHECK}) {
    for (const pb::Instance& found : LookUp(t, LookUpRequest(t, NodesIn(t, kIsRunning), purpose))) {
      t.Expect(found.result().changes().empty(), "no change, but to initialise", Brief(found));
    }
  }
  ExpectResources(t, before, "since there were only look-ups");
}

}  // namespace

Cases InstanceCases() {
  return {
      {"instances.read-only", "2.7", LookUpsChangeNothing, kInstances},
      {"dry-run.initialise", "8.1", InitialiseDryRun, kInstances | kDryRun | kResources},
      {"instances.one-answer-each", "5.1", OneAnswerEach, kInstances},
      {"instances.two-nodes-one-id", "5.1", TwoNodesOneInstance, kInstances},
      {"instances.no-nodes", "5.1", NoNodes, kInstances},
      {"instances.by-id", "5.2", ById, kInstances},
      {"instances.renamed", "5.2", ByIdUnderAnotherName, kInstances},
      {"instances.replaced", "5.2", ByIdNotByName, kInstances},
      {"instances.by-name", "5.3", ByName, kInstances},
      {"instances.running", "5.4", RunningState, kInstances},
      {"instances.stopped", "5.4", StoppedState, kInstances | kStopped},
      {"instances.terminated", "5.4", TerminatedState, kInstances | kTerminated},
      {"instances.absent", "5.5", AbsentById, kInstances},
      {"instances.absent-by-name", "5.5", AbsentByName, kInstances},
      {"instances.absent-beside-running", "5.5", AbsentBesideRunning, kInstances},
      {"instances.foreign-id", "5.6", ForeignId, kInstances},
      {"instances.malformed-id", "5.6", MalformedId, kInstances | kMalformedId},
      {"instances.addresses", "5.7", ValidAddresses, kInstances},
      {"instances.address-order", "5.7", StableAddresses, kInstances},
      {"instances.topology", "5.8", Topology, kInstances},
      {"instances.labels", "5.8", InstanceLabels, kInstances},
      {"instances.one-bad", "5.9", OneBadNode, kInstances},
      {"instances.many-nodes", "5.10", ManyNodes, kInstances},
      {"instances.pod-cidrs", "5.11", PodRanges, kInstances | kPodCidrs},
  };
}

}  // namespace hawser::conformance
