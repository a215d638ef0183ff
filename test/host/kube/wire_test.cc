#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/status.h"
#include "host/kube/wire/envelope.h"
#include "host/kube/wire/objects.h"
#include "host/kube/wire/splitters.h"
#include "test/host/kube/encode.h"
#include "test/support/status_matchers.h"

namespace hawser::kube::wire {
namespace {

using encode::Bytes;
using encode::Int;
using encode::Meta;
using encode::Pair;
using Items = std::vector<std::string>;

absl::StatusOr<Items> FeedInPieces(Splitter& splitter, absl::string_view bytes,
                                   std::mt19937& random) {
  Items items;
  const size_t longest = size_t{1} << (random() % 12);
  while (!bytes.empty()) {
    const absl::string_view piece = bytes.substr(0, random() % (longest + 1));
    HAWSER_RETURN_IF_ERROR(splitter.Feed(piece, [&](absl::string_view item) {
      items.emplace_back(item);
      return absl::OkStatus();
    }));
    EXPECT_LT(splitter.held_bytes(), 500U);
    bytes.remove_prefix(piece.size());
  }
  return items;
}

TEST(SplitterTest, FindsTheSameItemsHoweverTheBytesArrive) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Items items(random() % 12);
    std::string frames;
    std::string lines;
    std::string list;
    for (std::string& item : items) {
      item = "x";
      for (size_t left = random() % 400; left > 0; --left) {
        item += static_cast<char>(11 + random() % 245);
      }
      frames += encode::Frame(item);
      lines += item + "\n";
      list += Bytes(2, item) + Int(9, 300);
    }
    FrameSplitter frame_splitter;
    LineSplitter line_splitter;
    ListSplitter list_splitter("NodeList");
    EXPECT_THAT(FeedInPieces(frame_splitter, frames, random), IsOkAndHolds(items));
    EXPECT_THAT(FeedInPieces(line_splitter, lines, random), IsOkAndHolds(items));
    EXPECT_THAT(FeedInPieces(list_splitter, encode::NodeList(7, list, "more"), random),
                IsOkAndHolds(items));
    EXPECT_THAT(list_splitter.Finish(), IsOkAndHolds(testing::FieldsAre("7", "more")));
  }
}

bool ReadsAsAList(const std::string& bytes) {
  ListSplitter splitter("NodeList");
  return splitter.Feed(bytes, [](absl::string_view) { return absl::OkStatus(); }).ok() &&
         splitter.Finish().ok();
}

TEST(SplitterTest, NothingElsePassesForAList) {
  const std::string list = encode::NodeList(7, Bytes(2, Meta("a", 1)) + Bytes(2, Meta("b", 2)));
  EXPECT_TRUE(ReadsAsAList(list));
  const size_t trailer = 4;
  for (size_t size = 0; size < list.size() - trailer; ++size) {
    EXPECT_FALSE(ReadsAsAList(list.substr(0, size))) << size;
  }
  EXPECT_FALSE(ReadsAsAList(encode::Wrap("Status", Bytes(1, Bytes(2, "7")))));
  EXPECT_FALSE(ReadsAsAList(encode::Wrap("NodeList", Bytes(1, ""))));
  EXPECT_FALSE(ReadsAsAList(R"({"kind":"NodeList","items":[]})"));
}

TEST(SplitterTest, RefusesAHugeFrameFromItsLength) {
  FrameSplitter splitter;
  EXPECT_THAT(splitter.Feed(absl::string_view("\x01\x00\x00\x01", 4),
                            [](absl::string_view) { return absl::OkStatus(); }),
              FailsWith("larger than"));
}

std::string FullNode() {
  const std::string meta = Bytes(8, Int(1, 1000)) + Bytes(9, Int(1, 2000)) + Pair(11, "b", "2") +
                           Pair(11, "a", "1") + Pair(12, "other", "x") +
                           Pair(12, "alpha.kubernetes.io/provided-node-ip", "");
  const std::string taint = Bytes(1, "k") + Bytes(2, "v") + Bytes(3, "NoExecute");
  const std::string spec = Bytes(1, "ignored") + Bytes(3, "p://1") + Int(4, 1) + Bytes(5, taint) +
                           Bytes(5, taint + Bytes(4, Int(1, 5))) + Bytes(5, taint + Bytes(4, "")) +
                           Bytes(7, "10.0.0.0/24");
  const std::string status =
      Pair(4, "Ready", "Unknown") + Pair(4, "DiskPressure", "True") +
      Bytes(4, Bytes(1, "NetworkUnavailable") + Bytes(2, "False") + Bytes(5, "RouteCreated")) +
      Pair(5, "InternalIP", "10.1.0.1") + Bytes(8, "\xFF an image is never looked into");
  return Meta("n", 12, meta) + Bytes(2, spec) + Bytes(3, status) + Int(99, -1);
}

TEST(DecodeTest, ReadsANode) {
  Node node;
  ASSERT_THAT(Decode(FullNode(), node), IsOk());
  const Taint taint{"k", "v", "NoExecute"};
  const Node want{.name = "n",
                  .uid = "uid-n",
                  .created = absl::FromUnixSeconds(1000),
                  .labels = {{"a", "1"}, {"b", "2"}},
                  .provided_node_ip = "",
                  .provider_id = "p://1",
                  .pod_cidrs = {"10.0.0.0/24"},
                  .taints = {taint, {"k", "v", "NoExecute", absl::FromUnixSeconds(5)}, taint},
                  .addresses = {{"InternalIP", "10.1.0.1"}},
                  .network_unavailable_reason = "RouteCreated",
                  .network_unavailable = ConditionStatus::kFalse,
                  .ready = ConditionStatus::kUnknown,
                  .unschedulable = true,
                  .deleting = true};
  EXPECT_TRUE(node == want);
  EXPECT_EQ(node.version.value, 12U);
  EXPECT_EQ(node.taints.capacity(), 3U);
}

TEST(DecodeTest, ReadsAService) {
  const std::string meta = Bytes(3, "ns") + Pair(12, "a", "1") + Bytes(14, "f") +
                           Pair(12, "kubectl.kubernetes.io/last-applied-configuration", "{}");
  const std::string spec =
      Bytes(1, Bytes(1, "web") + Bytes(2, "TCP") + Int(3, 80) + Int(5, 30080) + Bytes(6, "http") +
                   Bytes(4, Int(1, 0) + Int(2, 8080) + Bytes(3, ""))) +
      Bytes(1, Bytes(4, Int(1, 1) + Int(2, 0) + Bytes(3, "dns"))) + Bytes(4, "LoadBalancer") +
      Bytes(5, "external") + Bytes(7, "ClientIP") + Bytes(8, "wanted") + Bytes(9, "range") +
      Bytes(11, "Local") + Int(12, 31000) + Bytes(14, Bytes(1, Int(1, 60))) + Bytes(18, "cluster") +
      Bytes(19, "IPv4") + Bytes(21, "class");
  const std::string ingress = Bytes(1, "ip") + Bytes(2, "host") + Bytes(3, "VIP") +
                              Bytes(4, Int(1, 80) + Bytes(2, "TCP") + Bytes(3, "Bad"));
  const std::string status =
      Bytes(1, Bytes(1, ingress)) +
      Bytes(2, Bytes(1, "T") + Bytes(2, "True") + Bytes(5, "why") + Bytes(6, "text"));
  Service service;
  ASSERT_THAT(Decode(Meta("s", 3, meta) + Bytes(2, spec) + Bytes(3, status), service), IsOk());
  const Service want{
      .ns = "ns",
      .name = "s",
      .uid = "uid-s",
      .annotations = {{"a", "1"}},
      .finalizers = {"f"},
      .spec = {.type = "LoadBalancer",
               .load_balancer_class = "class",
               .ports = {{"web", "TCP", 80, 30080, "8080", "http"}, {.target_port = "dns"}},
               .ip_families = {"IPv4"},
               .external_traffic_policy = "Local",
               .health_check_node_port = 31000,
               .session_affinity = "ClientIP",
               .session_affinity_timeout_seconds = 60,
               .load_balancer_ip = "wanted",
               .load_balancer_source_ranges = {"range"},
               .external_ips = {"external"},
               .cluster_ips = {"cluster"}},
      .ingress = {{"ip", "host", "VIP", {{80, "TCP", "Bad"}}}},
      .conditions = {{"T", ConditionStatus::kTrue, "why", "text"}}};
  EXPECT_TRUE(service == want);
}

TEST(DecodeTest, ReadsAnEndpointSlice) {
  const std::string draining =
      Bytes(1, "first") + Bytes(1, "second") + Bytes(2, Int(1, 0) + Int(2, 0) + Int(3, 1)) +
      Bytes(4, Bytes(1, "Pod") + Bytes(3, "pod")) + Bytes(6, "node") + Bytes(7, "zone");
  EndpointSlice slice;
  ASSERT_THAT(Decode(Meta("e", 3, Bytes(3, "ns") + Pair(11, "kubernetes.io/service-name", "s")) +
                         Bytes(2, draining) + Bytes(2, Bytes(1, "plain") + Bytes(2, "")) +
                         Bytes(3, Bytes(1, "web") + Int(3, 80)) + Bytes(4, "IPv4"),
                     slice),
              IsOk());
  const EndpointSlice want{
      .ns = "ns",
      .name = "e",
      .uid = "uid-e",
      .service_name = "s",
      .address_type = "IPv4",
      .ports = {{"web", 80}},
      .endpoints = {{"first", "node", "zone", "pod", false, false, true}, {.address = "plain"}}};
  EXPECT_TRUE(slice == want);
}

TEST(DecodeTest, RefusesWhatIsMalformed) {
  for (const std::string& bytes :
       {std::string(), Meta("", 1), Meta("n", 0), Meta("n", 1) + Int(2, 1),
        Meta("n", 1) + "\x12\x05", Meta("n", 1) + Bytes(2, Bytes(4, "x")),
        Meta("n", 1) + std::string(11, '\xFF')}) {
    Node node;
    EXPECT_TRUE(absl::IsDataLoss(Decode(bytes, node))) << testing::PrintToString(bytes);
  }
}

TEST(DecodeTest, DamagedBytesGiveAnErrorOrAWholeIdentity) {
  std::mt19937 random(1);  // NOLINT(cert-*): repeatable on purpose.
  const std::string whole = FullNode();
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = whole;
    for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    Node node;
    const bool ok = Decode(bytes, node).ok();
    refused += ok ? 0 : 1;
    EXPECT_TRUE(!ok || (!node.name.empty() && node.version.value > 0));
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace hawser::kube::wire
