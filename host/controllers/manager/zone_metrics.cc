#include "host/controllers/manager/zone_metrics.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/metrics.h"
#include "host/kube/model/names.h"

namespace hawser::host {

ZoneMetrics::ZoneMetrics(Executor& executor, const kube::Store<kube::Node>& nodes)
    : nodes_(nodes), timer_(executor) {
  Publish();
}

void ZoneMetrics::Publish() {
  static const Gauge size("node_collector_zone_size", "Nodes in the zone.", {"zone"});
  static const Gauge health("node_collector_zone_health",
                            "Percentage of the zone's Nodes that are Ready.", {"zone"});
  struct Tally {
    int all = 0;
    int ready = 0;
  };
  std::map<std::pair<absl::string_view, absl::string_view>, Tally> zones;
  for (const auto& [name, node] : nodes_.objects()) {
    Tally& tally = zones[{kube::RegionOf(*node), kube::ZoneOf(*node)}];
    ++tally.all;
    tally.ready += kube::IsReady(*node) ? 1 : 0;
  }
  std::set<std::string> stale = std::exchange(published_, {});
  for (const auto& [place, tally] : zones) {
    const bool unlabelled = place.first.empty() && place.second.empty();
    const std::string zone = unlabelled ? "" : absl::StrCat(place.first, ":", place.second);
    size.Set({zone}, tally.all);
    health.Set({zone}, 100.0 * tally.ready / tally.all);
    stale.erase(zone);
    published_.insert(zone);
  }
  for (const std::string& zone : stale) {
    size.Remove({zone});
    health.Remove({zone});
  }
  timer_.Start(absl::Seconds(5), [this] { Publish(); });
}

}  // namespace hawser::host
