#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "plugins/azure/arm/changes.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/spec.h"
#include "test/support/cloud/docs.h"

namespace hawser::azure {
namespace {

using testing::ElementsAre;

Spec SpecOf(const std::map<std::string, std::string>& annotations) {
  pb::Service service;
  service.set_uid("01234567-89ab-cdef-0123-456789abcdef");
  service.add_ip_families("IPv6");
  service.add_ip_families("IPv4");
  pb::ServicePort& port = *service.add_ports();
  port.set_protocol("TCP");
  port.set_port(80);
  port.set_node_port(30080);
  for (const auto& [name, value] : annotations) {
    (*service.mutable_annotations())[Annotations().Key(name)] = value;
  }
  cloud::AnnotationReader reader(Annotations(), service);
  sdk::CallContext context({.cluster_name = "c"});
  Spec spec = ParseSpec({}, service, reader, context);
  EXPECT_EQ(reader.status(), absl::OkStatus());
  return spec;
}

TEST(AzureDocsTest, TablesAreUpToDate) {
  EXPECT_TRUE(DocsHold("docs/providers/azure.md", "keys", ConfigKeys().Markdown("")));
  const std::string page = "docs/providers/azure-load-balancers.md";
  EXPECT_TRUE(DocsHold(page, "annotations", Annotations().Markdown()));
  EXPECT_TRUE(DocsHold(page, "port-annotations", PortAnnotations(80).Markdown()));
}

TEST(AzureSpecTest, LongSubnetNamesAreCutToFit) {
  const Spec spec = SpecOf({{"load-balancer-internal", "true"},
                            {"load-balancer-internal-subnet", std::string(60, '7')}});
  const std::string prefix = "a0123456789abcdef0123456789abcde-";
  const Family& v6 = spec.families.at(1);
  EXPECT_EQ(v6.frontend_name, prefix + std::string(41, '7') + "_-IPv6");
  EXPECT_EQ(v6.rules.at(0).name, prefix + std::string(35, '7') + "-TCP-80-IPv6");
}

TEST(AzureSpecTest, SourceRangesAreAggregated) {
  const std::map<std::string, StringSet> cases = {
      {"10.0.0.0/8,10.1.0.0/16,10.0.0.0/16", {"10.0.0.0/8"}},
      {"10.0.3.0/24,10.0.0.0/23,10.0.2.0/24", {"10.0.0.0/22"}},
      {"10.0.1.0/24,10.0.2.0/24", {"10.0.1.0/24", "10.0.2.0/24"}},
      {"0.0.0.0/1,128.0.0.0/1,::/1", {"0.0.0.0/0"}},
  };
  for (const auto& [ranges, sources] : cases) {
    EXPECT_EQ(SpecOf({{"allowed-ip-ranges", ranges}}).access.rules.at(0).sources, sources)
        << ranges;
  }
}

TEST(AzureChangesTest, NamesEachFieldThatDiffers) {
  const auto balancer = [](const char* rules) {
    return Json{{"etag", "1"}, {"properties", {{"rules", Json::parse(rules)}}}};
  };
  const pb::Change change =
      DescribeChange(ComputeId("s", "g", "loadBalancers/main"),
                     balancer(R"([{"name": "a", "properties": {"port": 1, "same": true}},
                   {"name": "b", "properties": {"port": 2}}])"),
                     balancer(R"([{"name": "a", "properties": {"port": 3, "same": true}},
                   {"name": "c", "properties": {"probe": {"id": "/x/probes/p"}}}])"));
  std::vector<std::string> fields;
  for (const pb::FieldChange& field : change.fields()) {
    fields.push_back(field.field() + ": " + field.from() + " > " + field.to());
  }
  EXPECT_EQ(change.kind() + " " + change.name(), "LoadBalancer main");
  EXPECT_THAT(fields,
              ElementsAre("rules/a/port: 1 > 3", "rules/b: port=2 > ", "rules/c:  > probe=p"));
}

}  // namespace
}  // namespace hawser::azure
