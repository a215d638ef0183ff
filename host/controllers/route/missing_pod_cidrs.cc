#include "host/controllers/route/missing_pod_cidrs.h"

#include "host/kube/model/names.h"

namespace hawser::host {
namespace {

// Longer than a failover of the allocator.
constexpr absl::Duration kAllocationGrace = absl::Seconds(30);
constexpr absl::Duration kLookPeriod = absl::Seconds(10);

}  // namespace

MissingPodCidrs::MissingPodCidrs(const ControllerContext& context, Problems& problems)
    : context_(context), problems_(problems), timer_(context.executor) {
  timer_.Start(kLookPeriod, [this] { Look(); });
}

void MissingPodCidrs::Look() {
  timer_.Start(kLookPeriod, [this] { Look(); });
  const absl::Time now = context_.executor.WallNow();
  for (const auto& [name, node] : context_.nodes.objects()) {
    if (!node->pod_cidrs.empty() || kube::IsUninitialized(*node) ||
        now - node->created < kAllocationGrace) {
      continue;
    }
    const std::optional<PluginId> owner = context_.providers.ownership().OwnerOf(*node).owner;
    if (!owner.has_value() || !context_.providers[*owner].plugin.capabilities().routes()) continue;
    problems_.Warn(
        name, node->ref(), "NoPodCIDR",
        "The Node has no pod CIDR, so it gets no route. Set --allocate-node-cidrs on "
        "kube-controller-manager, or name node-ipam-controller in Hawser's --controllers; "
        "if the network plugin needs no routes, set --configure-cloud-routes=false");
  }
}

}  // namespace hawser::host
