// cloud-provider-gcp's names and descriptions. It knows its resources by name alone.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "plugins/gcp/load_balancers/spec.h"

namespace hawser::gcp::lb {

// The ConfigMap that holds the cluster's id, with a new id for a cluster that has none.
pb::ConfigMapInput ClusterIdInput();
absl::StatusOr<std::string> ReadClusterId(
    const google::protobuf::RepeatedPtrField<pb::ConfigMap>& maps);

// A health check, and the firewall rule that admits it.
struct Check {
  Link link;
  Link firewall;
  std::string description;
  bool shared = false;
};

class Names {
 public:
  // `cluster` must outlive this.
  Names(const Cluster& cluster, const pb::Service& service, std::string cluster_id);

  [[nodiscard]] Link Rule() const;
  [[nodiscard]] Link Address() const;
  // `suffix` is "" or "-deny".
  [[nodiscard]] Link TrafficFirewall(absl::string_view suffix = "") const;
  // What early releases called an internal load balancer's.
  [[nodiscard]] Link OldFirewall() const;
  [[nodiscard]] Link Group(absl::string_view zone) const;

  // The target pool or backend service.
  [[nodiscard]] Link OwnBackend(Kind kind) const;
  [[nodiscard]] std::vector<Link> SharedBackends() const;
  [[nodiscard]] Link BackendFor(const Spec& spec) const;

  [[nodiscard]] Check OwnCheck(Kind kind) const;
  [[nodiscard]] Check SharedCheck(Kind kind) const;
  [[nodiscard]] Check CheckFor(const Spec& spec) const;

  // The predecessor compares these byte for byte.
  [[nodiscard]] std::string Description() const;
  [[nodiscard]] std::string FirewallDescription(absl::string_view ip) const;
  [[nodiscard]] std::string ClusterDescription() const;
  // Of an address that this plugin reserved, and so must release.
  [[nodiscard]] std::string HoldDescription() const;

 private:
  [[nodiscard]] Link Firewall(std::string name) const;
  [[nodiscard]] Link CheckLink(Kind kind, std::string name) const;
  [[nodiscard]] Link SharedBackend(absl::string_view protocol, bool client_ip) const;

  const Cluster* cluster_;
  std::string base_;
  std::string service_;
  std::string cluster_id_;
};

}  // namespace hawser::gcp::lb
