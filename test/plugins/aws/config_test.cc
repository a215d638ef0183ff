#include "plugins/aws/config/config.h"

#include <map>
#include <string>

#include "gtest/gtest.h"

#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/config/keys.h"
#include "test/support/cloud/docs.h"
#include "test/support/status_matchers.h"

namespace hawser::aws {
namespace {

Config Global(const std::string& lines) {
  absl::StatusOr<Config> config = ParseConfig("[Global]\n" + lines);
  EXPECT_THAT(config, IsOk());
  return config.value_or(Config());
}

std::string Override(const std::string& name, const std::string& service,
                     const std::string& region = "r-1") {
  return "[ServiceOverride \"" + name + "\"]\nService=" + service + "\nRegion=" + region +
         "\nURL=https://" + name + ".test\nSigningRegion=s-1\n";
}

TEST(ConfigTest, TheManualListsEveryKey) {
  for (const cloud::ConfigSectionKeys& section : ConfigKeys().sections()) {
    EXPECT_TRUE(
        DocsHold("docs/providers/aws.md", section.name, ConfigKeys().Markdown(section.name)));
  }
}

TEST(ConfigTest, AZoneNamesTheRegion) {
  EXPECT_EQ(Global("Zone=us-west-2-lax-1a").region, "us-west-2");
  const Config both = Global("Region=eu-west-1\nZone=us-gov-east-1b");
  EXPECT_EQ(both.region, "us-gov-east-1");
  EXPECT_THAT(both.warnings, testing::ElementsAre(testing::HasSubstr("line 2: Region")));
}

TEST(ConfigTest, OnlyTheOldFormOfTheClusterTagWritesTheLegacyTag) {
  const std::pair<const char*, bool> cases[] = {
      {"KubernetesClusterID=x", false},
      {"KubernetesClusterTag=x", true},
      {"KubernetesClusterTag=x\nKubernetesClusterID=x", true},
      {"KubernetesClusterTag=kubernetes.io/cluster/x", false},
      {"KubernetesClusterTag=kubernetes.io/cluster/x\nKubernetesClusterID=x", false},
  };
  for (const auto& [lines, legacy] : cases) {
    SCOPED_TRACE(lines);
    EXPECT_EQ(Global(lines).cluster_id, "x");
    EXPECT_EQ(Global(lines).write_legacy_tag, legacy);
  }
}

TEST(ConfigTest, HasUpstreamsDefaults) {
  const Config config = Global("ClusterServiceSharedLoadBalancerHealthProbePort=0\nVPC=vpc-1");
  EXPECT_EQ(config.shared_health_probe_port, 10256);
  EXPECT_TRUE(config.needs_topology("p6-b200.48xlarge"));
  EXPECT_FALSE(config.needs_topology("m5.large"));
  EXPECT_FALSE(config.detached());
  EXPECT_THAT(config.warnings, testing::ElementsAre(testing::HasSubstr("VPC has no effect")));
}

TEST(ConfigTest, RefusesWhatWouldFailLater) {
  const std::pair<std::string, const char*> cases[] = {
      {"Zone=west", "line 2: Zone"},
      {"Region=evil.test/", "line 2: Region"},
      {"VPC='vpc-1'", "line 2: VPC"},
      {"KubernetesClusterID='prod'", "line 2: KubernetesClusterID"},
      {"NodeIPFamilies=ipv4,ipv6\nNodeIPFamilies=ipv4", "line 2: NodeIPFamilies"},
      {"SupportedTopologyInstanceTypePattern=(", "not a regular expression"},
      {"ClusterServiceLoadBalancerHealthProbeMode=On", "one of: ServiceNodePort, Shared"},
      {"RoleARN=arn:aws:iam::1:user/a", "line 2: RoleARN"},
      {"KubernetesClusterID=a\nKubernetesClusterTag=b", "line 3: KubernetesClusterTag"},
      {"RouteTableID=rtb-1\nManageAllRouteTables", "cannot be combined"},
      {"[ServiceOverride \"a\"]\nService=ec2", "line 2: URL is required"},
      {Override("a", "EC2") + Override("b", "\" EC2 \""), "line 8: Service"},
  };
  for (const auto& [lines, words] : cases) {
    EXPECT_THAT(ParseConfig("[Global]\n" + lines), FailsWith(words)) << lines;
  }
}

TEST(ConfigTest, AReloadMayNotMoveTheCluster) {
  const Config running = Global("RoleARN=arn:aws-cn:iam::1:role/a");
  EXPECT_THAT(CheckReload(running, Global("RoleARN=arn:aws-cn:iam::1:role/b")), IsOk());
  EXPECT_THAT(CheckReload(running, Global("RoleARN=arn:aws-cn:iam::2:role/a\nRegion=r-1")),
              FailsWith("the region, the account of RoleARN"));
}

TEST(EndpointsTest, ThePublicHostFollowsThePartition) {
  const auto url = [](const char* region, std::map<std::string, std::string> variables = {}) {
    return ResolveEndpoint(Api::kEc2, region, {}, cloud::Environment(std::move(variables))).url;
  };
  const std::pair<std::string, std::string> fips = {"AWS_USE_FIPS_ENDPOINT", "True"};
  EXPECT_EQ(url("eu-west-1"), "https://ec2.eu-west-1.amazonaws.com");
  EXPECT_EQ(url("cn-north-1"), "https://ec2.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(url("us-isob-east-1"), "https://ec2.us-isob-east-1.sc2s.sgov.gov");
  EXPECT_EQ(url("us-east-1", {fips}), "https://ec2-fips.us-east-1.amazonaws.com");
  EXPECT_EQ(url("us-gov-west-1", {fips}), "https://ec2.us-gov-west-1.amazonaws.com");
  EXPECT_EQ(url("us-east-1", {{"AWS_USE_DUALSTACK_ENDPOINT", "true"}}),
            "https://ec2.us-east-1.api.aws");
  EXPECT_EQ(url("r-1", {{"AWS_ENDPOINT_URL", "http://a"},
                        {"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true"}}),
            "https://ec2.r-1.amazonaws.com");
}

TEST(EndpointsTest, TheMostSpecificSettingWins) {
  const Config config =
      Global(Override("both", "ElasticLoadBalancing") + Override("far", "ec2", "r-2") +
             Override("v2", "Elastic Load Balancing v2") + Override("imds", "ec2imds", "any"));
  const cloud::Environment environment({{"AWS_ENDPOINT_URL", "http://all.test"},
                                        {"AWS_ENDPOINT_URL_STS", "http://sts.test"},
                                        {"AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://md.test"}});
  const auto resolve = [&](Api api) { return ResolveEndpoint(api, "r-1", config, environment); };
  EXPECT_EQ(resolve(Api::kElb).url, "https://both.test");
  EXPECT_EQ(resolve(Api::kElbV2).url, "https://v2.test");
  EXPECT_EQ(resolve(Api::kElbV2).signing_region, "s-1");
  EXPECT_EQ(resolve(Api::kElbV2).signing_name, "elasticloadbalancing");
  EXPECT_EQ(resolve(Api::kEc2).url, "http://all.test");
  EXPECT_EQ(resolve(Api::kSts).url, "http://sts.test");
  EXPECT_EQ(MetadataUrl(environment, &config), "https://imds.test");
  EXPECT_EQ(MetadataUrl(environment), "http://md.test");
}

}  // namespace
}  // namespace hawser::aws
