#include "sdk/conformance/case.h"

#include <algorithm>

#include "sdk/conformance/cases/groups.h"

namespace hawser::conformance {

Cases AllCases() {
  Cases all;
  // Initialising may write, so it comes before the cloud is listed for the leak check. The form of
  // results is checked once they have all been seen.
  for (const auto group :
       {DescribeCases, TransportCases, InstanceCases, VolumeCases, BalancerCases,
        BalancerUpdateCases, BalancerDeleteCases, RouteCases, DryRunCases, InputCases, RaceCases,
        FencingCases, OutageCases, MetricsCases, RestartCases, ResultCases, LeakCases}) {
    for (Case& each : group()) all.push_back(std::move(each));
  }
  return all;
}

std::string Lacks(const Lab& lab, uint32_t needs) {
  const pb::Capabilities& can = lab.description().capabilities();
  const Fixture& fixture = lab.fixture();
  const auto has_volume = [&](bool absent) {
    return std::any_of(fixture.volumes.begin(), fixture.volumes.end(),
                       [absent](const Fixture::Volume& known) { return known.absent == absent; });
  };
  const bool ranges = !fixture.route_cidrs.empty();
  const struct {
    Need need;
    bool met;
    const char* lack;
  } table[] = {
      {kInstances, can.instances(), "the plugin does not declare instances"},
      {kBalancers, can.load_balancers(), "the plugin does not declare load_balancers"},
      {kRoutes, can.routes(), "the plugin does not declare routes"},
      {kVolumes, can.volumes(), "the plugin does not declare volumes"},
      {kMetrics, can.metrics(), "the plugin does not declare metrics"},
      {kFencing, can.fencing(), "the plugin does not declare fencing"},
      {kDryRun, can.dry_run(), "the plugin does not declare dry_run"},
      {kPodCidrs, can.pod_cidrs(), "the plugin does not declare pod_cidrs"},
      {kOwnFinalizer, lab.description().replaces_generic_finalizer(),
       "the plugin keeps the generic finalizer"},
      {kWritingCall, can.load_balancers() || can.routes(), "the plugin has no writing call"},
      {kWritingCall, can.load_balancers() || ranges, "the fixture has no routes.cidrs"},
      {kRoutes, ranges, "the fixture has no routes.cidrs"},
      {kCommand, !lab.options().command.empty(), "no command was given that starts the plugin"},
      {kOutage, !fixture.begin_outage.empty(), "the fixture has no commands.beginOutage"},
      {kResources, !fixture.list_resources.empty(), "the fixture has no commands.listResources"},
      {kTwoRunning, fixture.InState(pb::INSTANCE_STATE_RUNNING).size() > 1,
       "the fixture has no second running instance"},
      {kStopped, !fixture.InState(pb::INSTANCE_STATE_STOPPED).empty(),
       "the fixture has no stopped instance"},
      {kTerminated, !fixture.InState(pb::INSTANCE_STATE_TERMINATED).empty(),
       "the fixture has no terminated instance"},
      {kMalformedId, !fixture.malformed_provider_id.empty(),
       "the fixture has no malformedProviderID"},
      {kInvalidAnnotations, !fixture.invalid_annotations.empty(),
       "the fixture has no loadBalancer.invalidAnnotations"},
      {kIpv6Route, !fixture.ipv6_route_cidr.empty(),
       "the fixture has no IPv6 range in routes.cidrs"},
      {kKnownVolume, has_volume(false), "the fixture has no volume that exists"},
      {kAbsentVolume, has_volume(true), "the fixture has no absent volume"},
  };
  for (const auto& row : table) {
    if ((needs & row.need) != 0 && !row.met) return row.lack;
  }
  return "";
}

}  // namespace hawser::conformance
