#include "sdk/conformance/steps/instances.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "sdk/conformance/steps/inputs.h"

#include "hawser/base/duration.h"

namespace hawser::conformance {
namespace {

pb::Node InitialisedNode(const pb::Instance& known, const pb::Instance& found) {
  pb::Node node = NewNode(known);
  *node.mutable_addresses() = found.addresses();
  auto& labels = *node.mutable_labels();
  labels.insert(found.labels().begin(), found.labels().end());
  for (const auto& [key, value] : found.result().update().set_labels()) labels[key] = value;
  const std::pair<const char*, std::string> topology[] = {
      {"node.kubernetes.io/instance-type", found.instance_type()},
      {"topology.kubernetes.io/zone", found.zone()},
      {"topology.kubernetes.io/region", found.region()}};
  for (const auto& [key, value] : topology) {
    if (!value.empty()) labels[key] = value;
  }
  node.set_backend(true);
  return node;
}

// Fills in `answers` for the Nodes at these places of the request, which fit in one call.
void LookUpBatch(Trial& t, const pb::GetInstancesRequest& whole, std::vector<int> places,
                 const std::string& bad, std::vector<pb::Instance>& answers) {
  pb::GetInstancesRequest request;
  request.set_cluster_name(whole.cluster_name());
  request.set_purpose(whole.purpose());
  request.set_dry_run(whole.dry_run());
  request.GetReflection()->MutableUnknownFields(&request)->MergeFrom(
      whole.GetReflection()->GetUnknownFields(whole));
  for (const int place : places) *request.add_nodes() = whole.nodes(place);
  for (Patience patience(t);;) {
    const std::vector<pb::Instance> found =
        ReadInstances(t, request, *t.Send("GetInstances", WithInputs(t, request)));
    const pb::Result* unsettled = nullptr;
    std::vector<int> again;
    google::protobuf::RepeatedPtrField<pb::Node> nodes;
    for (size_t i = 0; i < places.size(); ++i) {
      answers[places[i]] = found[i];
      const bool is_bad = found[i].node_name() == bad;
      if (!is_bad && !Patience::MayPass(found[i].result())) continue;
      if (!is_bad) unsettled = &found[i].result();
      again.push_back(places[i]);
      auto& labels = *(*nodes.Add() = request.nodes(static_cast<int>(i))).mutable_labels();
      for (const auto& [key, value] : found[i].result().update().set_labels()) labels[key] = value;
    }
    if (unsettled == nullptr || !patience.Again(*unsettled)) return;
    places = again;
    request.mutable_nodes()->Swap(&nodes);
  }
}

}  // namespace

std::string UidFrom(const std::string& seed) {
  // The standard fixes what these two give, so --clean-up works from another build too.
  std::seed_seq sequence(seed.begin(), seed.end());
  std::array<uint32_t, 4> words{};
  sequence.generate(words.begin(), words.end());
  return absl::StrFormat("%08x-%04x-4%03x-8%03x-%04x%08x", words[0], words[1] >> 16U,
                         words[1] & 0xfffU, words[2] >> 20U, words[2] & 0xffffU, words[3]);
}

pb::Node NewNode(const std::string& name, const std::string& provider_id) {
  pb::Node node;
  node.set_name(name);
  node.set_uid(UidFrom(name));
  node.set_provider_id(provider_id);
  node.set_ready(pb::CONDITION_STATUS_TRUE);
  // A plugin may doubt that a very young Node's instance is missing, since clouds list them late.
  TimeToProto(absl::Now() - absl::Hours(24), node.mutable_created_at());
  (*node.mutable_labels())["kubernetes.io/os"] = "linux";
  return node;
}

pb::Node NewNode(const pb::Instance& known) {
  return NewNode(known.node_name(), known.provider_id());
}

pb::Node AbsentNode(const Fixture& fixture, int index) {
  pb::Node node = NewNode(absl::StrFormat("hawser-conformance-absent-%05d", index),
                          fixture.AbsentProviderId(index));
  node.set_ready(pb::CONDITION_STATUS_UNKNOWN);
  // 198.18.0.0/15 is set aside for tests.
  pb::NodeAddress& address = *node.add_addresses();
  address.set_type(pb::NODE_ADDRESS_TYPE_INTERNAL_IP);
  address.set_address(absl::StrCat("198.18.", index / 250, ".", index % 250 + 1));
  // About a kilobyte, as the labels of a real Node come to.
  for (const char letter : {'a', 'b', 'c', 'd', 'e', 'f'}) {
    const std::string word(63, letter);
    (*node.mutable_labels())[absl::StrCat("conformance.hawser.example/", word)] = word;
  }
  return node;
}

void SortByName(std::vector<pb::Node>& nodes) {
  std::sort(nodes.begin(), nodes.end(),
            [](const pb::Node& a, const pb::Node& b) { return a.name() < b.name(); });
}

std::vector<pb::Node> ClusterNodes(Trial& t) {
  std::vector<pb::Node>& cached = t.lab().findings().nodes;
  if (!cached.empty()) return cached;
  const std::vector<pb::Instance> known = t.fixture().InState(pb::INSTANCE_STATE_RUNNING);
  std::vector<pb::Instance> found = known;
  if (t.description().capabilities().instances()) {
    const auto request = LookUpRequest(t, NodesIn(t, pb::INSTANCE_STATE_RUNNING));
    t.Prepare([&] { found = ExpectRunning(t, request); });
  }
  std::vector<pb::Node> nodes;
  for (size_t i = 0; i < known.size(); ++i) nodes.push_back(InitialisedNode(known[i], found[i]));
  SortByName(nodes);
  if (t.ok()) cached = nodes;
  return nodes;
}

std::vector<pb::Node> LargeCluster(Trial& t, std::vector<pb::Node> nodes) {
  const int absent = t.lab().options().nodes - static_cast<int>(nodes.size());
  for (int i = 0; i < absent; ++i) nodes.push_back(AbsentNode(t.fixture(), i));
  SortByName(nodes);
  return nodes;
}

pb::GetInstancesRequest LookUpRequest(Trial& t, const std::vector<pb::Node>& nodes,
                                      pb::Purpose purpose) {
  pb::GetInstancesRequest request;
  request.set_cluster_name(t.fixture().cluster_name);
  request.set_purpose(purpose);
  request.mutable_nodes()->Add(nodes.begin(), nodes.end());
  return request;
}

std::vector<pb::Node> NodesIn(Trial& t, pb::InstanceState state, bool with_ids) {
  std::vector<pb::Node> nodes;
  for (const pb::Instance& known : t.fixture().InState(state)) {
    nodes.push_back(NewNode(known.node_name(), with_ids ? known.provider_id() : ""));
  }
  return nodes;
}

pb::GetInstancesRequest OneLookUp(Trial& t) {
  return LookUpRequest(t, {NodesIn(t, pb::INSTANCE_STATE_RUNNING).front()});
}

int InstancesPerCall(const pb::DescribeResponse& description) {
  const uint32_t declared = description.limits().max_instances_per_call();
  return declared == 0 ? 100 : static_cast<int>(std::clamp(declared, 10U, 1'000'000U));
}

std::vector<pb::Instance> ReadInstances(Trial& t, const pb::GetInstancesRequest& request,
                                        const Exchange& exchange) {
  std::vector<pb::Instance> answers(request.nodes_size());
  std::map<std::string, pb::Instance*> unanswered;
  for (int i = 0; i < request.nodes_size(); ++i) {
    answers[i].set_node_name(request.nodes(i).name());
    *answers[i].mutable_result() = ResultOf(exchange.status);
    unanswered[request.nodes(i).name()] = &answers[i];
  }
  auto response = t.Parse<pb::GetInstancesResponse>(exchange);
  if (!response.has_value()) return answers;
  for (pb::Instance& instance : *response->mutable_instances()) {
    const auto entry = unanswered.extract(instance.node_name());
    if (entry.empty()) {
      t.Expect(false, "one answer for each Node sent, and no other",
               absl::StrCat("a second or stray answer: ", Brief(instance)));
      continue;
    }
    if (instance.has_result()) {
      t.Note(instance.result());
    } else {
      instance.mutable_result()->set_outcome(pb::OUTCOME_DONE);
    }
    entry.mapped()->Swap(&instance);
  }
  if (!unanswered.empty()) {
    t.Expect(false, absl::StrCat("an answer for the Node ", unanswered.begin()->first, " too"));
  }
  return answers;
}

std::vector<pb::Instance> LookUp(Trial& t, const pb::GetInstancesRequest& request,
                                 const std::string& bad) {
  std::vector<pb::Instance> answers(request.nodes_size());
  const int limit = InstancesPerCall(t.description());
  for (int first = 0; first < request.nodes_size(); first += limit) {
    std::vector<int> places(std::min(limit, request.nodes_size() - first));
    std::iota(places.begin(), places.end(), first);
    LookUpBatch(t, request, places, bad, answers);
  }
  return answers;
}

pb::InstanceState StateOf(const pb::Instance& instance) {
  return IsDone(instance.result()) ? instance.state() : pb::INSTANCE_STATE_UNSPECIFIED;
}

bool IsGone(const pb::Instance& instance) {
  return StateOf(instance) == pb::INSTANCE_STATE_NOT_FOUND ||
         StateOf(instance) == pb::INSTANCE_STATE_TERMINATED;
}

void ExpectState(Trial& t, const pb::Instance& instance, pb::InstanceState state) {
  if (StateOf(instance) == state || !t.ok()) return;
  t.Expect(false,
           absl::StrCat(pb::InstanceState_Name(state), " for the Node ", instance.node_name()),
           Brief(instance));
}

std::vector<pb::Instance> ExpectRunning(Trial& t, const pb::GetInstancesRequest& request) {
  std::vector<pb::Instance> found = LookUp(t, request);
  for (const pb::Instance& instance : found) ExpectState(t, instance, pb::INSTANCE_STATE_RUNNING);
  return found;
}

}  // namespace hawser::conformance
