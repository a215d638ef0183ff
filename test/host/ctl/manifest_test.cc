#include "host/ctl/plan/manifest.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"

#include "hawser/base/status.h"
#include "test/support/status_matchers.h"

namespace hawser::host::ctl {
namespace {

std::string WebManifest(absl::string_view spec, absl::string_view metadata = "") {
  return absl::StrCat("apiVersion: v1\nkind: Service\nmetadata: {name: web, ", metadata,
                      "}\nspec: {type: LoadBalancer, ", spec, "}\n");
}

struct ManifestTest : testing::Test {
  absl::StatusOr<kube::Service> Apply(const std::string& text, const Json& live = nullptr) {
    HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> manifests, ReadServiceManifests(text));
    HAWSER_RETURN_IF_ERROR(ApplyManifest(manifests.at(0), live, services).status());
    return *services.Find("default/web");
  }
  kube::Store<kube::Service> services;
};

TEST_F(ManifestTest, ANewServiceGetsTheServersDefaultsAndFreeNodePorts) {
  services.Put({.ns = "default",
                .name = "kubernetes",
                .spec = {.ports = {{.node_port = 30000}}, .ip_families = {"IPv6"}}});
  const auto web = Apply(
      WebManifest("externalTrafficPolicy: Local, sessionAffinity: ClientIP, ports: [{port: 80}]"));
  ASSERT_THAT(web, IsOk());
  EXPECT_EQ(web->spec,
            (kube::ServiceSpec{
                .type = "LoadBalancer",
                .ports = {{.protocol = "TCP", .port = 80, .node_port = 30001, .target_port = "80"}},
                .ip_families = {"IPv6"},
                .external_traffic_policy = "Local",
                .health_check_node_port = 30002,
                .session_affinity = "ClientIP",
                .session_affinity_timeout_seconds = 10800}));
}

TEST_F(ManifestTest, ItRemovesOnlyWhatWasAppliedBefore) {
  services.Put({.ns = "default",
                .name = "web",
                .uid = "real",
                .spec = {.type = "LoadBalancer", .ports = {{.port = 80, .node_port = 31234}}}});
  Json live = Json::parse(R"({"metadata": {"annotations": {"applied": "1", "others": "2"}},
      "spec": {"loadBalancerIP": "192.0.2.1", "externalTrafficPolicy": "Local", "healthCheckNodePort": 32000}})");
  live["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
      R"({"metadata": {"annotations": {"applied": "1"}}, "spec": {"loadBalancerIP": "192.0.2.1"}})";
  const auto web = Apply(WebManifest("ports: [{port: 80}]", "annotations: {new: '3'}"), live);
  ASSERT_THAT(web, IsOk());
  EXPECT_EQ(web->uid, "real");
  EXPECT_EQ(web->annotations, (kube::StringMap{{"new", "3"}, {"others", "2"}}));
  EXPECT_EQ(web->spec.load_balancer_ip, "");
  EXPECT_EQ(web->spec.health_check_node_port, 32000);
  EXPECT_EQ(web->spec.ports.at(0).node_port, 31234);
}

TEST_F(ManifestTest, MistakesAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "holds no Service"},
      {"just text", "holds no Service"},
      {"apiVersion: serving.example.com/v1\nkind: Service", "holds no Service"},
      {"apiVersion: v1\nkind: Service\nmetadata: 3", "metadata.name"},
      {"a: 1\n---\nb: 1\nb: 2\n", "line 4"},
      {WebManifest(""), "spec.ports is required"},
      {WebManifest("ports: 80"), "a port must be a map"},
      {WebManifest("ports: [{port: http}]"), "port must be a number"},
      {WebManifest("ports: [{port: 80, protocol: tcp}]"), "did you mean TCP?"},
      {WebManifest("loadbalancerIP: 192.0.2.1"), "did you mean loadBalancerIP?"},
      {WebManifest("ports: [{port: 80}]", "namespace: 'a/b'"), "metadata.namespace"},
      {WebManifest("ports: [{port: 80}]", "annotations: [a]"), "metadata.annotations"},
      {WebManifest("ports: [{port: 80}]", "labels: {a: {b: c}}"), "metadata.labels"},
  };
  for (const auto& [text, want] : cases) EXPECT_THAT(Apply(text), FailsWith(want)) << text;
}

}  // namespace
}  // namespace hawser::host::ctl
