#include "host/options/options.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/files.h"
#include "test/support/status_matchers.h"

namespace hawser::host {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;
using testing::StartsWith;

absl::StatusOr<Options> ParseWords(const std::string& words) {
  return ParseOptions(absl::StrSplit("--cloud-provider=local " + words, ' ', absl::SkipEmpty()));
}

Options Parsed(const std::string& words) {
  const absl::StatusOr<Options> options = ParseWords(words);
  EXPECT_THAT(options, IsOk()) << words;
  return options.value_or(Options());
}

TEST(OptionsTest, DefaultsAreUpstreams) {
  const Options o = Parsed("");
  EXPECT_THAT(o.warnings, IsEmpty());
  EXPECT_FALSE(o.print_and_exit.has_value());
  EXPECT_TRUE(o.providers.starts_child());
  EXPECT_EQ(o.providers.cluster_name, "kubernetes");
  EXPECT_EQ(o.controllers.running.size(), 4U);
  EXPECT_EQ(o.controllers.concurrent_node_syncs, std::nullopt);
  EXPECT_EQ(o.controllers.route_reconciliation_period, std::nullopt);
  EXPECT_EQ(o.client.qps, std::nullopt);
  EXPECT_EQ(o.election.lease_duration, absl::Seconds(15));
  EXPECT_EQ(o.serving.port, 10258);
  EXPECT_TRUE(o.serving.bind_address.is_unspecified());
}

TEST(OptionsTest, AcceptsEveryUpstreamFlag) {
  const Options o = Parsed(
      "--cloud-config=/c --cluster-name prod --allow-untagged-cloud --controllers=* "
      "--controller-start-interval=0s --min-resync-period=12h --feature-gates=A=true,B=false "
      "--use-service-account-credentials --concurrent-node-syncs=3 "
      "--concurrent-node-status-updates=0 --node-status-update-frequency=1m30s "
      "--node-monitor-period=2s --concurrent-node-lifecycle-syncs=2 --concurrent-service-syncs=10 "
      "--configure_cloud_routes=true --cluster-cidr=10.1.2.3/16,fd00::/48 "
      "--route-reconciliation-period=10s --allocate-node-cidrs --cidr-allocator-type=Range "
      "--external-cloud-volume-plugin=x --node-sync-period=1s --kubeconfig=/k --master=https://m "
      "--kube-api-qps=20.5 --kube-api-burst=30 --kube-api-content-type=application/json "
      "--leader-elect --leader-elect-lease-duration=137s --leader-elect-renew-deadline=107s "
      "--leader-elect-retry-period=26s --leader-elect-resource-lock=leases "
      "--leader-elect-resource-name=n --leader-elect-resource-namespace=ns "
      "--enable-leader-migration=false --leader-migration-config= --bind-address=::1 "
      "--secure-port=0 --permit-port-sharing --permit-address-sharing --disable-http2-serving "
      "--http2-max-streams-per-connection=9 --cert-dir=/d --tls-cert-file=/t.crt "
      "--tls-private-key-file=/t.key --tls-sni-cert-key=a,b:x.test,*.y.test "
      "--tls-sni-cert-key=c,d --tls-min-version=VersionTLS13 --tls-cipher-suites=A,B "
      "--tls-curve-preferences=23,29 --authentication-kubeconfig=/a --authentication-skip-lookup "
      "--authentication-tolerate-lookup-failure --authentication-token-webhook-cache-ttl=1s "
      "--client-ca-file=/ca --requestheader-client-ca-file=/p --requestheader-allowed-names=p "
      "--requestheader-username-headers=U --requestheader-uid-headers=I "
      "--requestheader-group-headers=G --requestheader-extra-headers-prefix=E "
      "--authorization-kubeconfig=/z --authorization-always-allow-paths=/metrics "
      "--authorization-webhook-cache-authorized-ttl=1s "
      "--authorization-webhook-cache-unauthorized-ttl=2s --webhooks= --webhook-bind-address=::1 "
      "--webhook-secure-port=0 --webhook-cert-dir=/w --webhook-disable-http2-serving "
      "--webhook-tls-cert-file=a --webhook-tls-private-key-file=b --webhook-tls-sni-cert-key=a,b "
      "--webhook-tls-min-version=VersionTLS12 --webhook-tls-cipher-suites=A "
      "--webhook-tls-curve-preferences=23 -v 2 --vmodule=a=1 --logging-format=json "
      "--log-flush-frequency=5s --log-text-split-stream --log-text-info-buffer-size=1Ki "
      "--log-json-split-stream --log-json-info-buffer-size=0 --profiling=false "
      "--contention-profiling --version=false --node-cidr-mask-size=24 "
      "--node-cidr-mask-size-ipv4=24 --node-cidr-mask-size-ipv6=64 "
      "--service-cluster-ip-range=10.96.0.0/12");
  EXPECT_EQ(o.providers.cluster_name, "prod");
  EXPECT_THAT(o.controllers.concurrent_node_syncs, Optional(3));
  EXPECT_EQ(o.controllers.concurrent_node_status_updates, std::nullopt);
  EXPECT_EQ(o.controllers.node_status_update_frequency, absl::Seconds(90));
  EXPECT_THAT(o.controllers.cluster_cidrs,
              ElementsAre(*Cidr::Parse("10.1.0.0/16"), *Cidr::Parse("fd00::/48")));
  EXPECT_THAT(o.client.qps, Optional(20.5));
  EXPECT_EQ(o.election.renew_deadline, absl::Seconds(107));
  EXPECT_EQ(o.serving.bind_address.ToString(), "::1");
  EXPECT_THAT(o.serving.tls.sni, ElementsAre(SniCertificate{"a", "b", {"x.test", "*.y.test"}},
                                             SniCertificate{"c", "d", {}}));
  EXPECT_TRUE(o.serving.tls.require_tls13);
  EXPECT_THAT(o.serving.tls.curves, ElementsAre(23, 29));
  EXPECT_THAT(o.authentication.front_proxy.username_headers, ElementsAre("U"));
  EXPECT_THAT(o.authorization.always_allow_paths, ElementsAre("/metrics"));
  EXPECT_EQ(o.logging.verbosity, 2);
  EXPECT_EQ(o.logging.format, LogFormat::kJson);
}

TEST(OptionsTest, ReadsPluginsAndTheirArguments) {
  const Options o = Parsed(
      "--plugin=a=/run/a=1.sock --plugin b=/b --plugin-arg=--zones=x,y --plugin-arg --other");
  EXPECT_THAT(o.providers.plugins,
              ElementsAre(AttachedPlugin{"a", "/run/a=1.sock"}, AttachedPlugin{"b", "/b"}));
  EXPECT_THAT(o.providers.plugin_args, ElementsAre("--zones=x,y", "--other"));
  EXPECT_TRUE(o.providers.starts_child());
  EXPECT_FALSE(Parsed("--plugin=local=/s").providers.starts_child());
  EXPECT_FALSE(
      Parsed("--cloud-provider= --plugin=a=/" + std::string(106, 's')).providers.starts_child());
}

TEST(OptionsTest, TheFirstMentionOfAControllerDecides) {
  using enum Controller;
  const struct {
    std::string words;
    std::set<Controller> want;
  } cases[] = {
      {"--controllers=*,-route", {kNode, kNodeLifecycle, kService}},
      {"--controllers=service,-service-lb-controller", {kService}},
      {"--controllers=-cloud-node,cloud-node-controller,route", {kRoute}},
      {"--controllers=cloud-node --controllers=cloud-node-lifecycle", {kNode, kNodeLifecycle}},
      {"--controllers=-route", {}},
      {"--controllers=route,service --configure-cloud-routes=false", {kService}},
      {"--controllers=service,-nodeipam", {kService}},
      {"--controllers=*,volume", {kNode, kNodeLifecycle, kService, kRoute, kVolume}},
  };
  for (const auto& c : cases) EXPECT_EQ(Parsed(c.words).controllers.running, c.want) << c.words;
}

TEST(OptionsTest, ReadsTheOptInFlags) {
  const Options usual = Parsed("");
  EXPECT_FALSE(usual.controllers.drift_report_only);
  EXPECT_FALSE(usual.controllers.taint_out_of_service);
  EXPECT_EQ(usual.election.plugin_down_grace, absl::Seconds(30));
  const Options o = Parsed("--drift-report-only --taint-out-of-service --plugin-down-grace=0");
  EXPECT_TRUE(o.controllers.drift_report_only);
  EXPECT_TRUE(o.controllers.taint_out_of_service);
  EXPECT_EQ(o.election.plugin_down_grace, absl::ZeroDuration());
}

TEST(OptionsTest, TheAllocatorStartsOnlyWhenAskedFor) {
  const struct {
    std::string words;
    bool runs, if_predecessor_did;
  } cases[] = {
      {"", false, false},
      {"--allocate-node-cidrs", false, true},
      {"--allocate-node-cidrs --controllers=*,-node-ipam", false, false},
      {"--allocate-node-cidrs --controllers=route", false, false},
      {"--allocate-node-cidrs --controllers=*,nodeipam", true, false},
      {"--controllers=node-ipam-controller", true, false},
      {"--allocate-node-cidrs=false --controllers=*,node-ipam", false, false},
  };
  for (const auto& c : cases) {
    const ControllerOptions o = Parsed("--cluster-cidr=10.0.0.0/16 " + c.words).controllers;
    EXPECT_EQ(o.enabled(Controller::kNodeIpam), c.runs) << c.words;
    EXPECT_EQ(o.allocator.if_predecessor_did, c.if_predecessor_did) << c.words;
  }
}

TEST(OptionsTest, EachClusterCidrHasAMaskSize) {
  const auto sizes = [](const std::string& words) {
    return Parsed("--controllers=node-ipam --cluster-cidr=" + words)
        .controllers.allocator.mask_sizes;
  };
  EXPECT_THAT(sizes("fd00::/48,10.0.0.0/16"), ElementsAre(64, 24));
  EXPECT_THAT(sizes("fd00::/104 --node-cidr-mask-size=120"), ElementsAre(120));
  EXPECT_THAT(sizes("10.0.0.0/16,fd00::/56 --node-cidr-mask-size-ipv4=26"), ElementsAre(26, 64));
  EXPECT_THAT(sizes(" --cidr-allocator-type=cloudallocator"), IsEmpty());
}

TEST(OptionsTest, AllocatorMistakesAreFatalOnlyWhenItIsNamed) {
  const struct {
    std::string words, want;
  } cases[] = {
      {"--cidr-allocator-type=IPAMFromCloud", "must be RangeAllocator or CloudAllocator"},
      {"--node-cidr-mask-size=15", "--node-cidr-mask-size is 15, and must be from 16 to 32"},
      {"--node-cidr-mask-size-ipv4=33", "--node-cidr-mask-size-ipv4 is 33"},
      {"--node-cidr-mask-size=24 --node-cidr-mask-size-ipv4=24", "stands alone"},
      {"--node-cidr-mask-size=24 --cluster-cidr=10.0.0.0/8,fd00::/56", "for a single stack"},
      {"--cluster-cidr=fd00::/47", "--node-cidr-mask-size-ipv6 is 64, and must be from 47 to 63"},
      {"--service-cluster-ip-range=x", "--service-cluster-ip-range: \"x\" is not a CIDR"},
  };
  for (const auto& c : cases) {
    const std::string words = "--cluster-cidr=10.0.0.0/16 --allocate-node-cidrs " + c.words;
    EXPECT_THAT(ParseWords(words + " --controllers=node-ipam"), FailsWith(c.want));
    EXPECT_THAT(Parsed(words).controllers.allocator.mistakes, HasSubstr(c.want));
  }
}

TEST(OptionsTest, RateLimitsFollowClientGo) {
  EXPECT_THAT(Parsed("--kube-api-qps=0").client.qps, Optional(5));
  EXPECT_THAT(Parsed("--kube-api-qps=-1").client.qps, Optional(testing::Ge(1e6)));
  EXPECT_THAT(Parsed("--kube-api-burst=0").client.burst, Optional(10));
}

TEST(OptionsTest, WarnsOfWhatHasNoEffect) {
  const struct {
    std::string words, want;
  } cases[] = {
      {"--allocate-node-cidrs", "--allocate-node-cidrs has no effect"},
      {"--node-cidr-mask-size=24", "--node-cidr-mask-size has no effect"},
      {"--feature-gates=Unheard=true", "Unheard"},
      {"--allow-untagged-cloud", "--allow-untagged-cloud is deprecated"},
      {"--plugin=local=/s --cloud-config=/c", "--cloud-config has no effect"},
      {"--plugin=local=/s --plugin-arg=x", "--plugin-arg has no effect"},
      {"--controllers=-route", "selects no controller"},
      {"--tls-min-version=VersionTLS10", "oldest version served is 1.2"},
  };
  for (const auto& c : cases) EXPECT_THAT(Parsed(c.words).warnings, ElementsAre(HasSubstr(c.want)));
}

TEST(OptionsTest, NamesTheFlagAtFault) {
  const struct {
    std::string words, want;
  } cases[] = {
      {"--cloud-provider=", "--cloud-provider is required"},
      {"--cloud-provider=../x", "--cloud-provider: the name \"../x\" must be a label value"},
      {"--cloud-provider=external", "the kubelet's setting"},
      {"--clod-config=x", "unknown flag: --clod-config; did you mean --cloud-config?"},
      {"stray", "unexpected argument \"stray\""},
      {"--plugin=a", "for --plugin: must be NAME=SOCKET"},
      {"--plugin=none=/s", "--plugin: the name \"none\""},
      {"--plugin=None=/s", "--plugin: the name \"none\""},
      {"--plugin=a=/s --plugin=A=/t", "the name \"A\" is given twice"},
      {"--plugin=Local=/s", "only in letter case"},
      {"--plugin=-a=/s", "must be a label value"},
      {"--plugin=a=/s --plugin=a=/t", "the name \"a\" is given twice"},
      {"--plugin=a=/s --plugin=b=/s", "the socket \"/s\" is given twice"},
      {"--plugin=a=/" + std::string(107, 's'), "has 108 bytes, and Linux allows 107"},
      {"--plugin-call-timeout=-1s", "--plugin-call-timeout must not be negative"},
      {"--controllers=*,-servce", "unknown controller \"servce\"; did you mean service?"},
      {"--controllers=node-ipam", "--cluster-cidr is needed to allocate"},
      {"--plugin-down-grace=-1s", "--plugin-down-grace must not be negative"},
      {"--cluster-cidr=10.0.0.0", "--cluster-cidr: \"10.0.0.0\" is not a CIDR"},
      {"--cluster-cidr=10.0.0.0/8,11.0.0.0/8", "one for IPv4 and one for IPv6"},
      {"--cluster-cidr=10.0.0.0/8,fd00::/8,11.0.0.0/8", "one for IPv4 and one for IPv6"},
      {"--concurrent-service-syncs=0", "--concurrent-service-syncs must be more than 0"},
      {"--node-monitor-period=0", "--node-monitor-period must be more than 0"},
      {"--node-monitor-period=5", "for --node-monitor-period: must be a duration"},
      {"--min-resync-period=soon", "for --min-resync-period: must be a duration"},
      {"--feature-gates=A", "for --feature-gates"},
      {"--kube-api-qps=NaN", "--kube-api-qps must be a number"},
      {"--leader-elect-resource-lock=configmaps", "--leader-elect-resource-lock must be leases"},
      {"--leader-elect-lease-duration=10s", "--leader-elect-lease-duration must be more"},
      {"--leader-elect-lease-duration=10.9s --leader-elect-renew-deadline=10.5s", "whole seconds"},
      {"--leader-elect-renew-deadline=2.4s", "more than 1.2 times"},
      {"--leader-elect-retry-period=0", "--leader-elect-retry-period must be more than 0"},
      {"--leader-elect-resource-name=", "--leader-elect-resource-name must not be empty"},
      {"--enable-leader-migration", "--enable-leader-migration is not supported"},
      {"--secure-port=65536", "--secure-port must be from 0 to 65535"},
      {"--bind-address=localhost", "for --bind-address: must be an IP address"},
      {"--tls-cert-file=a", "must be given together"},
      {"--tls-sni-cert-key=a", "for --tls-sni-cert-key"},
      {"--tls-min-version=1.2", "--tls-min-version must be"},
      {"--authorization-always-allow-paths=/*/x", "only at its end"},
      {"--extra-load-balancer-class=a/b/c", "is not a class name"},
      {"--plugin=b=/s --extra-load-balancer-class=hawser/b", "belongs to another plugin"},
      {"--cloud-provider= --plugin=b=/s --extra-load-balancer-class=c", "needs --cloud-provider"},
      {"--logging-format=yaml", "for --logging-format: must be text or json"},
      {"-v=-1", "for --v"},
  };
  for (const auto& c : cases) EXPECT_THAT(ParseWords(c.words), FailsWith(c.want)) << c.words;
}

TEST(OptionsTest, ReportsAllMistakesTogether) {
  EXPECT_THAT(ParseWords("--secure-port=-1 --cluster-cidr=x"),
              AllOf(FailsWith("--secure-port"), FailsWith("--cluster-cidr")));
}

TEST(OptionsTest, LeaseTimesDoNotMatterWithoutAnElection) {
  EXPECT_FALSE(Parsed("--leader-elect=false --leader-elect-lease-duration=0").election.enabled);
}

TEST(OptionsTest, HelpAndVersionNeedNoOtherFlag) {
  EXPECT_THAT(ParseOptions({"-h"})->print_and_exit, Optional(HasSubstr("--plugin=NAME=SOCKET")));
  EXPECT_THAT(ParseOptions({"--version"})->print_and_exit, Optional(StartsWith("hawser v")));
  EXPECT_THAT(ParseOptions({"--version=raw"})->print_and_exit, Optional(HasSubstr("gitVersion")));
}

TEST(OptionsTest, TheFlagsPageIsCurrent) {
  if (std::getenv("HAWSER_UPDATE_DOCS") != nullptr) {  // NOLINT(concurrency-mt-unsafe)
    ASSERT_THAT(WriteFileAtomically(HAWSER_FLAGS_PAGE, FlagsMarkdown()), IsOk());
  }
  EXPECT_TRUE(ReadFile(HAWSER_FLAGS_PAGE).value_or("") == FlagsMarkdown())
      << "docs/flags.md is stale. Update it with:\n"
      << "  HAWSER_UPDATE_DOCS=1 build/dev/tests/options_test";
}

}  // namespace
}  // namespace hawser::host
