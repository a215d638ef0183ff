#include "plugins/aws/load_balancers/spec/parse.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "plugins/aws/load_balancers/classic/diff_listeners.h"
#include "test/plugins/aws/load_balancers/fixtures.h"
#include "test/support/status_matchers.h"

namespace hawser::aws::lb {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::Status ParseStatus(const pb::Service& service, const Settings& settings = TestSettings()) {
  Notices notices;
  return Parse(service, settings, "kubernetes", notices).status();
}

std::vector<std::string> WarningsFor(const pb::Service& service) {
  Notices notices;
  EXPECT_THAT(Parse(service, TestSettings(), "kubernetes", notices), IsOk());
  std::vector<std::string> messages;
  for (const Notice& notice : notices) messages.push_back(notice.message);
  return messages;
}

TEST(ParseTest, ClassicListenerProtocols) {
  const struct {
    std::string backend, plain, secure;
  } cases[] = {
      {"", "TCP:80 to TCP:30080", "SSL:443 to TCP:30443"},
      {"tcp", "TCP:80 to TCP:30080", "SSL:443 to TCP:30443"},
      {"ssl", "TCP:80 to TCP:30080", "SSL:443 to SSL:30443"},
      {"http", "HTTP:80 to HTTP:30080", "HTTPS:443 to HTTP:30443"},
      {"https", "TCP:80 to TCP:30080", "HTTPS:443 to HTTPS:30443"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.backend);
    const auto spec = SpecOf<classic::Spec>(MakeService(
        {{"ssl-cert", "arn:one"}, {"ssl-ports", "p443"}, {"backend-protocol", c.backend}},
        {80, 443}));
    EXPECT_EQ(classic::ListenerText(spec.listeners.at(0)), c.plain);
    EXPECT_EQ(classic::ListenerText(spec.listeners.at(1)), c.secure);
  }
}

TEST(ParseTest, ClassicHealthTargets) {
  const struct {
    StringMap annotations;
    bool local, shared;
    std::string want;
  } cases[] = {
      {{}, false, false, "TCP:30080"},
      {{{"backend-protocol", "HTTPS"}}, false, false, "SSL:30080"},
      {{{"healthcheck-protocol", "http"}}, false, false, "http:30080/"},
      {{}, true, true, "HTTP:32000/healthz"},
      {{{"healthcheck-port", "traffic-port"}}, true, false, "HTTP:30080/healthz"},
      {{}, false, true, "HTTP:10256/healthz"},
      {{{"healthcheck-port", "traffic-port"}}, false, true, "HTTP:10256/healthz"},
      {{{"healthcheck-protocol", "TCP"}, {"healthcheck-port", "22"}}, false, true, "TCP:22"},
  };
  for (const auto& c : cases) {
    Settings settings = TestSettings();
    settings.shared_probe = c.shared;
    const pb::Service service = MakeService(c.annotations);
    EXPECT_EQ(
        SpecOf<classic::Spec>(c.local ? WithLocalPolicy(service) : service, settings).health.target,
        c.want);
  }
}

TEST(ParseTest, AnNlbsDefaultsGiveCloudProviderAwssTargetGroup) {
  const auto spec = SpecOf<v2::Spec>(MakeService({{"type", "nlb"}}));
  EXPECT_EQ(spec.names.TargetGroup(80, spec.ports.at(0).key), "k8s-kubesyst-ingressn-215aa2da30");
  EXPECT_EQ(spec.health, (v2::HealthCheck{0, "", 0, 3, 3}));

  const auto local = SpecOf<v2::Spec>(WithLocalPolicy(MakeService({{"type", "nlb"}})));
  EXPECT_EQ(local.ports.at(0).key, (TargetGroupKey{30080, "TCP", "instance", "HTTP", 10}));
  EXPECT_EQ(local.health, (v2::HealthCheck{32000, "/healthz", 0, 2, 2}));
}

TEST(ParseTest, AShortIntervalGetsATimeoutThatFits) {
  const StringMap brisk = {{"healthcheck-interval", "5"}};
  EXPECT_EQ(SpecOf<classic::Spec>(MakeService(brisk)).health.timeout, 4);
  EXPECT_EQ(SpecOf<v2::Spec>(WithClass(MakeService(brisk), kNlbClass)).creation_timeout, 4);
  EXPECT_EQ(SpecOf<v2::Spec>(WithClass(MakeService(brisk), kAlbClass)).creation_timeout, 4);
}

TEST(ParseTest, TheProvidersTagsWin) {
  const auto spec = SpecOf<classic::Spec>(
      MakeService({{"additional-resource-tags",
                    "a=1=cut, b,kubernetes.io/cluster/c1=x,kubernetes.io/service-name=y,=z"}}));
  EXPECT_EQ(spec.Tags(), (StringMap{{"a", "1"},
                                    {"b", ""},
                                    {"kubernetes.io/cluster/c1", "owned"},
                                    {"kubernetes.io/service-name", "kube-system/ingress-nginx"}}));
}

TEST(ParseTest, ASpaceInSslPortsSelectsNothingAndIsPointedOut) {
  const pb::Service service =
      MakeService({{"ssl-cert", "arn:one"}, {"ssl-ports", "80, 443"}}, {80, 443});
  EXPECT_EQ(SpecOf<classic::Spec>(service).listeners.at(1).certificate, "");
  EXPECT_THAT(WarningsFor(service), ElementsAre(HasSubstr("\" 443\"")));
}

TEST(ParseTest, TheLoadBalancerControllersServices) {
  const pb::Service external = MakeService({{"type", "external"}, {"proxy-protocol", "*"}});
  EXPECT_TRUE(IsServedElsewhere(external, false));
  EXPECT_FALSE(IsServedElsewhere(external, true));
  EXPECT_FALSE(IsServedElsewhere(WithClass(external, kNlbClass), false));

  const auto spec = SpecOf<v2::Spec>(external);
  EXPECT_TRUE(spec.internal);
  EXPECT_FALSE(spec.ip_targets);
  EXPECT_EQ(spec.target_group_attributes, (StringMap{{"proxy_protocol_v2.enabled", "true"}}));
  EXPECT_TRUE(SpecOf<v2::Spec>(MakeService({{"type", "nlb-ip"}})).ip_targets);
}

TEST(ParseTest, AFeatureThatWeLackIsRefusedWhereItWouldHaveWorked) {
  const pb::Service service = MakeService({{"type", "nlb"}, {"ip-address-type", "dualstack"}});
  EXPECT_THAT(WarningsFor(service), ElementsAre(HasSubstr("ip-address-type")));
  EXPECT_THAT(ParseStatus(WithClass(service, kNlbClass)), FailsWith("ip-address-type"));
}

TEST(ParseTest, AnAnnotationForAnotherKindIsNotChecked) {
  EXPECT_THAT(WarningsFor(MakeService({{"type", "nlb"}, {"connection-idle-timeout", "soon"}})),
              ElementsAre(HasSubstr("connection-idle-timeout")));
}

TEST(ParseTest, EveryMistakeIsNamed) {
  pb::Service service =
      MakeService({{"healthcheck-interval", "1"}, {"access-log-enabled", "true"}});
  service.set_session_affinity("ClientIP");
  const absl::Status status = ParseStatus(service);
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  for (const char* part : {"healthcheck-interval", "access-log-s3-bucket-name", "ClientIP"}) {
    EXPECT_THAT(status, FailsWith(part));
  }
}

TEST(ParseTest, TlsCannotShareAPortWithUdp) {
  pb::Service service = MakeService({{"type", "nlb"}, {"ssl-cert", "arn:one"}}, {443, 443});
  service.mutable_ports(1)->set_protocol("UDP");
  EXPECT_THAT(ParseStatus(service), FailsWith("TLS cannot share"));
}

}  // namespace
}  // namespace hawser::aws::lb
