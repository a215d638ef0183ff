#include "plugins/gcp/load_balancers/names.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/json.h"
#include "hawser/server/service.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp::lb {
namespace {

constexpr char kIdNamespace[] = "kube-system";
constexpr char kIdMap[] = "ingress-uid";

// Written out, since the bytes must be those of cloud-provider-gcp.
std::string Describe(absl::string_view service, absl::string_view more = "") {
  return absl::StrCat(R"({"kubernetes.io/service-name":)", cloud::DumpJson(std::string(service)),
                      more, "}");
}

}  // namespace

pb::ConfigMapInput ClusterIdInput() {
  pb::ConfigMapInput input;
  input.mutable_name()->set_namespace_(kIdNamespace);
  input.mutable_name()->set_name(kIdMap);
  const std::string id = cloud::Hex(cloud::Sha256(cloud::RandomUuid())).substr(0, 16);
  for (const char* key : {"uid", "provider-uid"}) (*input.mutable_initial_data())[key] = id;
  return input;
}

absl::StatusOr<std::string> ReadClusterId(
    const google::protobuf::RepeatedPtrField<pb::ConfigMap>& maps) {
  std::string cause = "has no key uid";
  for (const pb::ConfigMap& map : maps) {
    if (map.name().namespace_() != kIdNamespace || map.name().name() != kIdMap ||
        !map.data().contains("uid")) {
      continue;
    }
    std::string id = map.data().at(map.data().contains("provider-uid") ? "provider-uid" : "uid");
    if (IsName(absl::StrCat("k8s-", id, "-node-http-hc"))) return id;
    cause = absl::StrCat("holds the id ", QuotedExcerpt(id), ", which cannot be part of a name");
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the ConfigMap ", kIdNamespace, "/", kIdMap, " ", cause));
}

Names::Names(const Cluster& cluster, const pb::Service& service, std::string cluster_id)
    : cluster_(&cluster),
      base_(sdk::DefaultLoadBalancerName(service)),
      service_(sdk::ServiceName(service)),
      cluster_id_(std::move(cluster_id)) {}

Link Names::Rule() const { return cluster_->Regional("forwardingRules", base_); }

Link Names::Address() const { return cluster_->Regional("addresses", base_); }

Link Names::Firewall(std::string name) const {
  return {cluster_->network.project, "global", "firewalls", std::move(name)};
}

Link Names::TrafficFirewall(absl::string_view suffix) const {
  return Firewall(absl::StrCat("k8s-fw-", base_, suffix));
}

Link Names::OldFirewall() const { return Firewall(base_); }

Link Names::Group(absl::string_view zone) const {
  return cluster_->Zonal(zone, "instanceGroups",
                         cluster_id_.empty() ? "k8s-ig" : "k8s-ig--" + cluster_id_);
}

Link Names::OwnBackend(Kind kind) const {
  return cluster_->Regional(kind == Kind::kInternal ? "backendServices" : "targetPools", base_);
}

Link Names::SharedBackend(absl::string_view protocol, bool client_ip) const {
  const std::string hash = cloud::Hex(cloud::Sha1(client_ip ? "ClientIP" : "None")).substr(0, 16);
  return cluster_->Regional("backendServices",
                            absl::StrCat("k8s-", cluster_id_, "-internal-",
                                         absl::AsciiStrToLower(protocol), "-nmv1-", hash));
}

std::vector<Link> Names::SharedBackends() const {
  return {SharedBackend("TCP", false), SharedBackend("TCP", true), SharedBackend("UDP", false),
          SharedBackend("UDP", true)};
}

Link Names::BackendFor(const Spec& spec) const {
  return spec.share_backend ? SharedBackend(spec.protocol, spec.affinity == "CLIENT_IP")
                            : OwnBackend(spec.kind);
}

Link Names::CheckLink(Kind kind, std::string name) const {
  return {cluster_->project, "global",
          kind == Kind::kInternal ? "healthChecks" : "httpHealthChecks", std::move(name)};
}

Check Names::OwnCheck(Kind kind) const {
  const Link link = CheckLink(kind, base_);
  if (kind == Kind::kInternal) return {link, Firewall(base_ + "-hc"), Description()};
  return {link, Firewall(absl::StrCat("k8s-", base_, "-http-hc")), Describe(base_)};
}

Check Names::SharedCheck(Kind kind) const {
  const Link link = CheckLink(kind, absl::StrCat("k8s-", cluster_id_, "-node"));
  if (kind == Kind::kInternal) return {link, Firewall(link.name + "-hc"), "", true};
  return {link, Firewall(link.name + "-http-hc"), Describe(link.name), true};
}

Check Names::CheckFor(const Spec& spec) const {
  return spec.health_check_node_port == 0 ? SharedCheck(spec.kind) : OwnCheck(spec.kind);
}

std::string Names::Description() const { return Describe(service_); }

std::string Names::FirewallDescription(absl::string_view ip) const {
  return Describe(
      service_, absl::StrCat(R"(, "kubernetes.io/service-ip":)", cloud::DumpJson(std::string(ip))));
}

std::string Names::ClusterDescription() const {
  return absl::StrCat(R"({"kubernetes.io/cluster-id":)", cloud::DumpJson(cluster_id_), "}");
}

std::string Names::HoldDescription() const {
  return Describe(service_, R"(, "hawser/temporary":"true")");
}

}  // namespace hawser::gcp::lb
