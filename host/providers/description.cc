#include "host/providers/description.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/duration.h"
#include "hawser/base/status.h"
#include "host/kube/model/syntax.h"

namespace hawser::host {
namespace {

size_t CountOr(uint32_t declared, size_t usual, size_t least = 1) {
  return declared == 0 ? usual : std::max<size_t>(declared, least);
}

absl::Duration TimeoutOr(const google::protobuf::Duration& declared, absl::Duration usual) {
  const absl::Duration timeout = DurationFromProto(declared);
  return timeout > absl::ZeroDuration() ? std::min(timeout, absl::Hours(1)) : usual;
}

// Fields of a later release's Inputs count too.
bool HasUnknownFields(const pb::Inputs& inputs) {
  return !inputs.GetReflection()->GetUnknownFields(inputs).empty();
}

absl::Status ValidateName(absl::string_view kind, const pb::ObjectName& name) {
  if (kube::IsDnsSubdomain(name.namespace_()) && kube::IsDnsSubdomain(name.name()))
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("it declares the ", kind, " \"", KeyOf(name), "\", which is not a valid name"));
}

}  // namespace

std::string KeyOf(const pb::ObjectName& name) {
  return absl::StrCat(name.namespace_(), "/", name.name());
}

absl::Status ValidateDescription(const pb::DescribeResponse& description) {
  for (const std::string& finalizer : description.finalizers()) {
    if (!kube::IsQualifiedName(finalizer)) {
      return absl::FailedPreconditionError(
          absl::StrCat("it declares the finalizer \"", finalizer, "\", which is not a valid name"));
    }
  }
  if (description.replaces_generic_finalizer() && description.finalizers().empty()) {
    return absl::FailedPreconditionError("it replaces the generic finalizer, but declares none");
  }
  const pb::Inputs& inputs = description.inputs();
  if (description.has_predecessor_lease()) {
    HAWSER_RETURN_IF_ERROR(ValidateName("Lease", description.predecessor_lease()));
  }
  for (const pb::ConfigMapInput& config_map : inputs.config_maps()) {
    HAWSER_RETURN_IF_ERROR(ValidateName("ConfigMap", config_map.name()));
  }
  if (HasUnknownFields(inputs)) {
    return absl::FailedPreconditionError(
        "it needs an input of a later release, which this version of the host does not supply");
  }
  return absl::OkStatus();
}

bool MatchesProviderId(const pb::DescribeResponse& description, absl::string_view provider_id) {
  if (description.accepts_bare_provider_ids() && !absl::StrContains(provider_id, "://"))
    return true;
  const auto& prefixes = description.provider_id_prefixes();
  return std::any_of(prefixes.begin(), prefixes.end(), [provider_id](const std::string& prefix) {
    return absl::StartsWith(provider_id, prefix);
  });
}

PluginLimits LimitsOf(const Plugin& plugin) {
  const pb::Limits& limits = plugin.description() == nullptr ? pb::Limits::default_instance()
                                                             : plugin.description()->limits();
  return {
      .instances_per_call = CountOr(limits.max_instances_per_call(), 100, 10),
      .services_per_call = CountOr(limits.max_services_per_call(), 200),
      .route_changes_per_call = CountOr(limits.max_route_changes_per_call(), 200, 2),
      .instance_calls = CountOr(limits.max_concurrent_calls(), 4),
      .load_balancer_calls = CountOr(limits.max_concurrent_calls(), 256),
      .read_timeout = TimeoutOr(limits.read_timeout(), absl::Seconds(30)),
      .write_timeout = TimeoutOr(limits.write_timeout(), absl::Minutes(5)),
  };
}

}  // namespace hawser::host
