#include <string>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"

#include "host/kube/model/names.h"
#include "host/providers/backends.h"
#include "host/providers/convert.h"
#include "host/providers/description.h"
#include "host/providers/result.h"
#include "test/host/fakes/fake_cluster.h"
#include "test/support/status_matchers.h"

namespace hawser::host {
namespace {

using testing::ElementsAre;

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

TEST(IngressTest, GetsTheServersDefaults) {
  EXPECT_THAT(IngressFromProto(FromText<pb::EnsureLoadBalancersResponse>(
                  "ingress {ip: '2001:DB8:0::1'} ingress {hostname: 'lb.example.com'}")),
              IsOkAndHolds(ElementsAre(kube::Ingress{.ip = "2001:db8::1", .ip_mode = "VIP"},
                                       kube::Ingress{.hostname = "lb.example.com"})));
}

TEST(IngressTest, RefusesWhatTheServerWould) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "neither an IP nor a hostname"},
      {"ip: 'lb.example.com'", "not an IP address"},
      {"hostname: '192.0.2.1'", "DNS name"},
      {"hostname: 'LB.example.com'", "DNS name"},
      {"hostname: 'lb' ip_mode: 'VIP'", "needs an IP"},
      {"ip: '192.0.2.1' ip_mode: 'vip'", "not VIP or Proxy"},
      {"ip: '192.0.2.1' ports {port: 0 protocol: 'TCP'}", "out of range"},
      {"ip: '192.0.2.1' ports {port: 80}", "not TCP"},
      {"ip: '192.0.2.1' ports {port: 80 protocol: 'TCP' error: 'two words'}", "CamelCase"},
  };
  for (const auto& [entry, want] : cases) {
    EXPECT_THAT(
        IngressFromProto(FromText<pb::EnsureLoadBalancersResponse>("ingress {" + entry + "}")),
        FailsWith(want));
  }
}

TEST(InstanceAddressesTest, DropsRepeatsAndRefusesNonsense) {
  const std::string ip = "addresses {type: NODE_ADDRESS_TYPE_INTERNAL_IP address: '192.0.2.1'}";
  EXPECT_THAT(AddressesFromProto(FromText<pb::Instance>(ip + ip)),
              IsOkAndHolds(ElementsAre(kube::NodeAddress{"InternalIP", "192.0.2.1"})));
  const std::pair<std::string, std::string> cases[] = {
      {"address: '192.0.2.1'", "no type"},
      {"type: NODE_ADDRESS_TYPE_EXTERNAL_IP address: 'host'", "not an IP"},
      {"type: NODE_ADDRESS_TYPE_HOSTNAME address: 'a\\nb'", "not a host name"},
  };
  for (const auto& [entry, want] : cases) {
    EXPECT_THAT(AddressesFromProto(FromText<pb::Instance>("addresses {" + entry + "}")),
                FailsWith(want));
  }
}

TEST(DescriptionTest, RefusesAPluginThatWouldMissAnInput) {
  EXPECT_THAT(ValidateDescription(FromText<pb::DescribeResponse>("inputs {endpoints {}}")), IsOk());
  EXPECT_THAT(ValidateDescription(
                  FromText<pb::DescribeResponse>("inputs {config_maps {name {name: 'a'}}}")),
              FailsWith("the ConfigMap \"/a\""));
  EXPECT_THAT(ValidateDescription(FromText<pb::DescribeResponse>(
                  "predecessor_lease {namespace: 'a' name: '../b'}")),
              FailsWith("not a valid name"));
  EXPECT_THAT(
      ValidateDescription(FromText<pb::DescribeResponse>("replaces_generic_finalizer: true")),
      FailsWith("declares none"));
  pb::DescribeResponse newer;
  ASSERT_TRUE(newer.mutable_inputs()->ParseFromString("\xf8\x07\x01"));  // Field 127.
  EXPECT_THAT(ValidateDescription(newer), FailsWith("later release"));
}

TEST(ResultTest, IsBounded) {
  auto result = FromText<pb::Result>("outcome: OUTCOME_PENDING retry_after {seconds: -5}");
  for (int i = 0; i < 1000; ++i) {
    result.mutable_message()->append("é");
    result.add_events()->set_reason("not camel case");
  }
  Sanitize(result);
  EXPECT_EQ(result.message().size(), 1023);
  EXPECT_THAT(result.message(), testing::EndsWith("é..."));
  EXPECT_EQ(result.events_size(), 20);
  EXPECT_EQ(result.events(0).reason(), "CloudProvider");
  EXPECT_EQ(RetryAfter(result), absl::Milliseconds(10));
}

TEST(BackendTest, OnlyAFalseLabelKeepsANodeIn) {
  const std::pair<absl::string_view, bool> cases[] = {
      {"false", true}, {"0", true}, {"F", true}, {"", false}, {"true", false}, {"no", false}};
  for (const auto& [value, want] : cases) {
    kube::Node node = ReadyNode("n");
    node.labels = {{kube::kExcludeFromLoadBalancersLabel, value}};
    EXPECT_EQ(IsBackend(node), want) << value;
  }
}

}  // namespace
}  // namespace hawser::host
