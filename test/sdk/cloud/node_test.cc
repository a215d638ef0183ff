#include "hawser/cloud/node.h"

#include <vector>

#include "gtest/gtest.h"

namespace hawser::cloud {
namespace {

TEST(CloudNodeTest, TheProvidedIpv4MayComeSecond) {
  pb::Node node;
  node.set_provided_node_ip("fd00::1, 10.0.0.1");
  EXPECT_EQ(ProvidedIpv4(node), "10.0.0.1");
  node.set_provided_node_ip("fd00::1,auto");
  EXPECT_EQ(ProvidedIpv4(node), "");
}

TEST(CloudNodeTest, ASelectorsEmptyValueMatchesAny) {
  pb::Node node;
  (*node.mutable_labels())["pool"] = "web";
  EXPECT_TRUE(HasLabels(node, {}));
  EXPECT_TRUE(HasLabels(node, {{"pool", ""}}));
  EXPECT_TRUE(HasLabels(node, {{"pool", "web"}}));
  EXPECT_FALSE(HasLabels(node, {{"pool", "db"}}));
  EXPECT_FALSE(HasLabels(node, {{"pool", "web"}, {"rack", ""}}));
}

TEST(CloudNodeTest, AnAddressIsListedOnceForEachType) {
  std::vector<pb::NodeAddress> list;
  for (const char* name : {"a", "", "a"}) {
    AddNewAddress(list, pb::NODE_ADDRESS_TYPE_HOSTNAME, name);
    AddNewAddress(list, pb::NODE_ADDRESS_TYPE_INTERNAL_DNS, name);
  }
  ASSERT_EQ(list.size(), 2);
  EXPECT_EQ(list[0].ShortDebugString(), R"(type: NODE_ADDRESS_TYPE_HOSTNAME address: "a")");
  EXPECT_EQ(list[1].ShortDebugString(), R"(type: NODE_ADDRESS_TYPE_INTERNAL_DNS address: "a")");
}

}  // namespace
}  // namespace hawser::cloud
