// What a Service asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/cloud/annotations.h"
#include "hawser/cloud/compare.h"
#include "plugins/gcp/api/cluster.h"

namespace hawser::gcp::lb {

using cloud::StringSet;

enum class Kind : uint8_t { kExternal, kInternal };
inline constexpr Kind kKinds[] = {Kind::kExternal, Kind::kInternal};

// cloud-provider-gcp's names for a kind.
struct KindNames {
  const char* load_balancer_class;
  const char* finalizer;
  // Names the target pool or backend service.
  const char* annotation;
};
const KindNames& NamesOf(Kind kind);

struct Spec {
  // kube-proxy answers for the Node as a whole on 10256.
  [[nodiscard]] int CheckPort() const {
    return health_check_node_port == 0 ? 10256 : health_check_node_port;
  }

  Kind kind = Kind::kExternal;
  // "TCP" or "UDP".
  std::string protocol;
  std::set<int> ports;
  StringSet sources;
  // "NONE" or "CLIENT_IP".
  std::string affinity;
  // Zero means kube-proxy's own health check, which Services share.
  int health_check_node_port = 0;
  std::string requested_ip;
  std::string published_ip;

  // "PREMIUM" or "STANDARD"; empty if the Service does not say.
  std::string tier;

  std::string subnet;
  bool global_access = false;
  bool share_backend = false;
};

const cloud::AnnotationTable& Annotations();

Kind WantedKind(const pb::Service& service);
// Of a forwarding rule or an address.
Kind KindOf(JsonView resource);
// Whether the forwarding rule under the Service's name is one that ingress-gce made.
bool IsForeignRule(JsonView rule);
// The kinds of which this plugin or its predecessor may have built something.
std::set<Kind> BuiltKinds(const pb::Service& service, JsonView rule);
// Why another controller serves the Service, if one does.
std::optional<std::string> WhyElsewhere(const Cluster& cluster, const pb::Service& service,
                                        JsonView rule);

bool HasMixedProtocols(const pb::Service& service);

// Raises the Service's Warnings, and fails with all its mistakes. cloud-provider-gcp reads some
// mistakes as the default; for a load balancer that is `established`, those are only Warnings.
absl::StatusOr<Spec> ParseService(const pb::Service& service, bool established,
                                  sdk::CallContext& context);

}  // namespace hawser::gcp::lb
