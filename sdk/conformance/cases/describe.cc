// What the plugin says of itself.

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sdk/conformance/cases/groups.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/duration.h"
#include "hawser/base/text.h"

namespace hawser::conformance {
namespace {

pb::DescribeResponse DescribeWith(Trial& t, const pb::DescribeRequest& request) {
  const ExchangePtr exchange = t.Send("Describe", request.SerializeAsString());
  t.Expect(exchange->status.ok(), "a description");
  return t.Parse<pb::DescribeResponse>(*exchange).value_or(pb::DescribeResponse());
}

const pb::DescribeResponse& Described(Trial& t) {
  t.Show(t.lab().describe_exchange());
  return t.description();
}

void DescribeIdentity(Trial& t) {
  const pb::DescribeResponse& plugin = Described(t);
  t.Expect(!plugin.name().empty() && !plugin.version().empty(), "a name and a version");
}

void DescribeCapabilities(Trial& t) {
  const pb::Capabilities& can = Described(t).capabilities();
  t.Expect(can.instances() || can.load_balancers() || can.routes() || can.volumes(),
           "at least one of instances, load_balancers, routes and volumes");
  t.Expect(can.instances() || !can.pod_cidrs(), "instances, since it declares pod_cidrs");
  t.Expect(can.routes() || t.fixture().route_cidrs.empty(), "routes, since the fixture has some");
  t.Expect(can.volumes() || t.fixture().volumes.empty(), "volumes, since the fixture has some");
}

void DescribeToLaterHost(Trial& t) {
  pb::DescribeRequest request = t.lab().DescribeRequest();
  request.set_host_version("99.0.0-rc.1+later");
  DescribeWith(t, request);
}

void DescribeTwice(Trial& t) {
  const std::string first = DescribeWith(t, t.lab().DescribeRequest()).ShortDebugString();
  t.Expect(DescribeWith(t, t.lab().DescribeRequest()).ShortDebugString() == first,
           absl::StrCat("the same as before: {", first, "}"));
}

void DescribeStartId(Trial& t) { t.Expect(!Described(t).start_id().empty(), "a start_id"); }

void DescribePrefixes(Trial& t) {
  const pb::DescribeResponse& plugin = Described(t);
  const auto& prefixes = plugin.provider_id_prefixes();
  for (const std::string& prefix : prefixes) t.Expect(!prefix.empty(), "no empty prefix");
  std::vector<std::string> ids = {t.fixture().AbsentProviderId(0)};
  for (const pb::Instance& known : t.fixture().instances) ids.push_back(known.provider_id());
  for (const std::string& id : ids) {
    const auto covers = [&](const std::string& prefix) { return absl::StartsWith(id, prefix); };
    t.Expect(std::any_of(prefixes.begin(), prefixes.end(), covers) ||
                 (plugin.accepts_bare_provider_ids() && !absl::StrContains(id, "://")),
             absl::StrCat("a prefix that covers the fixture's ", id));
  }
}

template <typename Names>
void ExpectDistinctKeys(Trial& t, const Names& names, absl::string_view what) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    t.Expect(IsKey(name), absl::StrCat("a valid name for the ", what), Quoted(name));
    t.Expect(seen.insert(name).second, absl::StrCat("each ", what, " once"),
             absl::StrCat(Quoted(name), " twice"));
  }
}

void DescribeNames(Trial& t) {
  const pb::DescribeResponse& plugin = Described(t);
  ExpectDistinctKeys(t, plugin.finalizers(), "finalizer");
  ExpectDistinctKeys(t, plugin.load_balancer_classes(), "class");
  std::vector<std::string> annotations;
  for (const pb::AnnotationSpec& spec : plugin.annotations()) annotations.push_back(spec.name());
  ExpectDistinctKeys(t, annotations, "annotation");
  t.Expect(!plugin.replaces_generic_finalizer() || !plugin.finalizers().empty(),
           "a finalizer of its own, since it replaces the generic one");
}

void DescribeLimits(Trial& t) {
  const pb::Limits& limits = Described(t).limits();
  t.Expect(limits.max_instances_per_call() == 0 || limits.max_instances_per_call() >= 10,
           "a max_instances_per_call of at least 10");
  t.Expect(limits.max_route_changes_per_call() != 1, "a max_route_changes_per_call of at least 2");
  for (const auto& declared : {limits.read_timeout(), limits.write_timeout()}) {
    const absl::Duration timeout = DurationFromProto(declared);
    t.Expect(timeout >= absl::ZeroDuration() && timeout <= absl::Hours(1),
             "timeouts that are not negative, and at most an hour");
  }
}

void ExpectObjectName(Trial& t, const pb::ObjectName& name) {
  t.Expect(IsDnsName(name.namespace_()) && IsDnsName(name.name()), "a valid namespace and name",
           Brief(name));
}

void DescribeInputs(Trial& t) {
  const pb::DescribeResponse& plugin = Described(t);
  const pb::Inputs& inputs = plugin.inputs();
  t.Expect(inputs.GetReflection()->GetUnknownFields(inputs).empty(), "no input of a later release",
           Brief(inputs));
  if (plugin.has_predecessor_lease()) ExpectObjectName(t, plugin.predecessor_lease());
  for (const pb::ConfigMapInput& wanted : inputs.config_maps()) ExpectObjectName(t, wanted.name());
  ExpectDistinctKeys(t, inputs.service_annotations(), "annotation");
}

}  // namespace

Cases DescribeCases() {
  return {
      {"describe.identity", "4.1", DescribeIdentity},
      {"describe.capabilities", "4.1", DescribeCapabilities},
      {"describe.later-host", "4.1", DescribeToLaterHost},
      {"describe.twice", "4.2", DescribeTwice},
      {"describe.start-id", "4.3", DescribeStartId},
      {"describe.prefixes", "4.4", DescribePrefixes, kInstances},
      {"describe.names", "4.5", DescribeNames},
      {"describe.limits", "4.6", DescribeLimits},
      {"describe.inputs", "4.7", DescribeInputs},
  };
}

}  // namespace hawser::conformance
