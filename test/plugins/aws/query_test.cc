#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"

#include "plugins/aws/api/cluster_tags.h"
#include "plugins/aws/api/instances.h"
#include "plugins/aws/instances/addresses.h"
#include "plugins/aws/query/errors.h"
#include "plugins/aws/query/query_client.h"
#include "plugins/aws/query/signer.h"
#include "test/support/cloud/fake_transport.h"
#include "test/support/status_matchers.h"

namespace hawser::aws {
namespace {

// The signatures are botocore's.
TEST(SignerTest, AgreesWithBotocore) {
  const std::pair<const char*, const char*> cases[] = {
      {"https://ec2.us-east-1.amazonaws.com",
       "1bd7cd6ad522750cb0b5352c04967d28758a3c21af0c22ee0b056801a323c41d"},
      {"https://EC2.us-east-1.amazonaws.com:443/",
       "1bd7cd6ad522750cb0b5352c04967d28758a3c21af0c22ee0b056801a323c41d"},
      {"http://[::1]:8773/services/a%20b",
       "52bc3229d6e4409b7c4cbcc97651797b74fd9de2dbf22552910c6fc46cdf67f7"},
  };
  for (const auto& [url, signature] : cases) {
    http::Request request = {
        .method = "POST",
        .url = url,
        .headers = {{"Content-Type", "application/x-www-form-urlencoded; charset=utf-8"}},
        .body = "Action=DescribeInstances&Version=2016-11-15"};
    ASSERT_THAT(
        Sign(request, {"id", "secret"}, {.signing_region = "us-east-1", .signing_name = "ec2"},
             absl::FromUnixSeconds(1'704'164'645)),
        IsOk());
    EXPECT_EQ(request.headers.back().second,
              std::string("AWS4-HMAC-SHA256 Credential=id/20240102/us-east-1/ec2/aws4_request, "
                          "SignedHeaders=content-type;host;x-amz-date, Signature=") +
                  signature);
  }
}

TEST(ParamsTest, UsersTextStaysText) {
  EXPECT_EQ(Params().Set("Name", "a b&c=~\n<").Filter("tag:k", "*?\\").Encode("Do", "1"),
            "Action=Do&Version=1&Name=a+b%26c%3D~%0A%3C"
            "&Filter.1.Name=tag%3Ak&Filter.1.Value.1=%5C%2A%5C%3F%5C%5C");
}

TEST(XmlTest, IgnoresNamespacesAndJoinsText) {
  const auto xml = Xml::Parse(
      "<x:r xmlns:x='u'><x:a>1&amp;<![CDATA[<2>]]></x:a><l><item>p</item><z/><item/></l></x:r>");
  ASSERT_THAT(xml, IsOk());
  EXPECT_EQ(xml->Text("a"), "1&<2>");
  EXPECT_THAT(xml->Texts("l"), testing::ElementsAre("p", ""));
  EXPECT_FALSE(xml->Child("none/deeper").exists());
  EXPECT_THAT(Xml::Parse("<a><b></a>"), FailsWith("malformed"));
  EXPECT_THAT(Xml::Parse(std::string(2'000'000, '<')), FailsWith("too many"));
}

TEST(ErrorsTest, OnlyAwssOwnCodeDecides) {
  using enum absl::StatusCode;
  using enum cloud::Verdict::Cause;
  const auto coded = [](const std::string& code) {
    return "<Response><Errors><Error><Code>" + code + "</Code></Error></Errors></Response>";
  };
  const struct {
    int status;
    std::string body;
    absl::StatusCode code;
    cloud::Verdict::Cause cause;
  } cases[] = {
      {503, coded("RequestLimitExceeded"), kResourceExhausted, kThrottled},
      {400, coded("Throttling"), kResourceExhausted, kThrottled},
      {400, coded("RouteLimitExceeded"), kFailedPrecondition, kFinal},
      {403, coded("UnauthorizedOperation"), kPermissionDenied, kFinal},
      {400, coded("RequestExpired"), kUnauthenticated, kStaleCredentials},
      {400, coded("InvalidGroup.NotFound"), kNotFound, kFinal},
      {400, coded("InvalidPermission.Duplicate"), kAlreadyExists, kFinal},
      {502, "<html>Bad gateway", kUnavailable, kServerFault},
      {404, "Not found", kFailedPrecondition, kFinal},
      {403, "<html>Blocked</html>", kFailedPrecondition, kFinal},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.body);
    const cloud::Verdict verdict = JudgeError({c.status, {}, c.body});
    EXPECT_EQ(verdict.status.code(), c.code);
    EXPECT_EQ(verdict.cause, c.cause);
  }
}

TEST(InstancesTest, AddressesFollowDevicesThenCardsWithThePrimaryFirst) {
  const auto eni = [](const std::string& place, const std::string& status, int n) {
    return absl::StrCat(
        "<item><status>", status, "</status><attachment>", place, "</attachment>",
        "<privateIpAddress>10.0.0.", n, "</privateIpAddress><privateIpAddressesSet>",
        "<item><privateIpAddress>10.0.1.", n, "</privateIpAddress></item>",
        "<item><privateIpAddress>10.0.0.", n, "</privateIpAddress></item></privateIpAddressesSet>",
        "<ipv6AddressesSet><item><ipv6Address>FD00:0::", n, "</ipv6Address></item>",
        "<item><ipv6Address>fd00::ff</ipv6Address></item></ipv6AddressesSet></item>");
  };
  const std::string body = absl::StrCat(
      "<DescribeInstancesResponse><reservationSet><item><instancesSet><item>",
      "<instanceId>i-1</instanceId><ipAddress>192.0.2.1</ipAddress><dnsName>out</dnsName>",
      "<privateDnsName>in</privateDnsName><networkInterfaceSet>",
      eni("<deviceIndex>0</deviceIndex><networkCardIndex>1</networkCardIndex>", "in-use", 2),
      eni("<deviceIndex>1</deviceIndex>", "detaching", 3),
      eni("<deviceIndex>0</deviceIndex>", "in-use", 1),
      "</networkInterfaceSet></item></instancesSet></item></reservationSet>",
      "</DescribeInstancesResponse>");
  const auto transport = std::make_shared<FakeTransport>(
      std::vector<FakeTransport::Reply>{http::Response{200, {}, body}});
  const QueryClient ec2(
      std::make_shared<cloud::ApiClient>(transport, cloud::ApiClientOptions{.provider = "aws"}), {},
      nullptr);
  absl::StatusOr<Instances> found = DescribeInstancesById(ec2, sdk::CallContext(), {"i-1"});
  ASSERT_THAT(found, IsOk());

  Instance& instance = found->at("i-1");
  const auto addresses = InstanceAddresses(instance, {IpFamily::kIpv6, IpFamily::kIpv4});
  ASSERT_THAT(addresses, IsOk());
  std::vector<std::string> texts;
  for (const pb::NodeAddress& address : *addresses) texts.push_back(address.address());
  EXPECT_THAT(texts, testing::ElementsAre("fd00::1", "fd00::2", "10.0.0.1", "10.0.1.1", "10.0.0.2",
                                          "10.0.1.2", "192.0.2.1", "in", "in", "out"));
  instance.public_address = "none";
  EXPECT_THAT(InstanceAddresses(instance, {IpFamily::kIpv4}), FailsWith("bad address"));
}

TEST(InstancesTest, AMalformedProviderIdIsAnError) {
  EXPECT_THAT(InstanceIdOf("aws:///us-east-1a/i-0a1"), IsOkAndHolds("i-0a1"));
  for (const char* bad : {"", "aws:///z/i-", "aws:///z/i-0A1", "aws:///z/i-1 ", "gce://p/z/i-1"}) {
    EXPECT_THAT(InstanceIdOf(bad), FailsWith("providerID")) << bad;
  }
}

TEST(ClusterTagsTest, AnInstanceMustNameOneCluster) {
  const std::string key = "kubernetes.io/cluster/a";
  const auto both = ClusterTags::OfInstance({{key, "shared"}, {"KubernetesCluster", "a"}});
  ASSERT_THAT(both, IsOk());
  EXPECT_EQ(both->ForNewResource(), (Tags{{key, "owned"}, {"KubernetesCluster", "a"}}));
  EXPECT_TRUE(both->InCluster({{key, "shared"}}));
  EXPECT_FALSE(both->Owned({{key, "shared"}}));
  EXPECT_THAT(ClusterTags::OfInstance({{key, ""}, {"KubernetesCluster", "b"}}), FailsWith("a, b"));
  EXPECT_THAT(ClusterTags::OfInstance({}), FailsWith("no tag"));
}

}  // namespace
}  // namespace hawser::aws
