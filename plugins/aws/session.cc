#include "plugins/aws/session.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/cloud/json.h"
#include "plugins/aws/api/instances.h"
#include "plugins/aws/config/endpoints.h"
#include "plugins/aws/credentials/metadata.h"

namespace hawser::aws {
namespace {

constexpr Api kAllApis[] = {Api::kEc2, Api::kElb, Api::kElbV2, Api::kSts};

struct OwnInstance {
  std::string id;
  std::string region;
};

std::string RegionVariable(const cloud::Environment& environment) {
  const std::string region = environment.Get("AWS_REGION");
  return region.empty() ? environment.Get("AWS_DEFAULT_REGION") : region;
}

absl::StatusOr<OwnInstance> ReadOwnInstance(const sdk::CallContext& context, const Config& config,
                                            const Network& network) {
  const std::optional<std::string> url = MetadataUrl(network.environment, &config);
  if (!url.has_value()) return absl::FailedPreconditionError("the metadata service is disabled");
  MetadataClient metadata(network.local, *url, network.environment);
  HAWSER_ASSIGN_OR_RETURN(
      const std::string text,
      metadata.Get(context, "GetIdentity", "/latest/dynamic/instance-identity/document"));
  const cloud::Json json = cloud::ParseJson(text).value_or(cloud::Json());
  OwnInstance own = {.id = cloud::JsonView(json)["instanceId"].Text(),
                     .region = cloud::JsonView(json)["region"].Text()};
  if (own.id.empty() || !CheckRegion(own.region).ok()) {
    return absl::UnavailableError("the identity document lacks the instance's id or region");
  }
  return own;
}

// Fills in what the config leaves to the plugin's own instance.
absl::Status AdoptPlaceOf(const std::string& id, const sdk::CallContext& context,
                          Cluster& cluster) {
  HAWSER_ASSIGN_OR_RETURN(Instances found, DescribeInstancesById(cluster.ec2, context, {id}));
  const Instance& instance = found[id];
  if (instance.vpc_id.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("EC2 does not list it in ", cluster.region,
                     "; check the region, and the account of the credentials"));
  }
  cluster.vpc_id = instance.vpc_id;
  cluster.fallback_subnet_id = instance.subnet_id;
  if (cluster.tags.id.empty()) {
    HAWSER_ASSIGN_OR_RETURN(cluster.tags, ClusterTags::OfInstance(instance.tags));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Session>> Session::Create(Config config, Recipe recipe,
                                                         Network network) {
  const bool has_metadata = MetadataUrl(network.environment, &config).has_value();
  if (!has_metadata && !config.detached()) {
    std::vector<std::string> missing;
    if (config.vpc_id.empty()) missing.emplace_back("VPC");
    if (config.cluster_id.empty()) missing.emplace_back("KubernetesClusterID");
    if (config.subnet_id.empty() && config.role_arn.empty()) missing.emplace_back("SubnetID");
    return absl::InvalidArgumentError("with AWS_EC2_METADATA_DISABLED, the config must set " +
                                      absl::StrJoin(missing, ", "));
  }
  const std::string variable = RegionVariable(network.environment);
  if (config.region.empty() && !has_metadata && variable.empty()) {
    return absl::InvalidArgumentError(
        "with AWS_EC2_METADATA_DISABLED, the config must set Region, or AWS_REGION must be set");
  }
  if (const absl::Status status = CheckRegion(variable);
      config.region.empty() && !variable.empty() && !status.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("AWS_REGION ", status.message()));
  }
  return std::make_shared<Session>(std::move(config), std::move(recipe), std::move(network));
}

Session::Session(Config config, Recipe recipe, Network network)
    : config_(std::move(config)), recipe_(std::move(recipe)), network_(std::move(network)) {}

std::string Session::Settings() const {
  const cloud::Environment& environment = network_.environment;
  std::string region = config_.region;
  if (region.empty() && !MetadataUrl(environment, &config_).has_value()) {
    region = RegionVariable(environment);
  }
  std::string text =
      absl::StrCat(config_.effective_text, "; region: ", region.empty() ? "the instance's" : region,
                   "\n; VPC: ", config_.detached() ? config_.vpc_id : "the instance's",
                   "\n; credentials: ", recipe_.Describe(), "\n");
  for (const Api api : kAllApis) {
    const Endpoint endpoint =
        ResolveEndpoint(api, region.empty() ? "REGION" : region, config_, environment);
    absl::StrAppend(&text, "; ", ApiName(api), ": ", endpoint.url, "\n");
  }
  return text;
}

absl::StatusOr<std::shared_ptr<const Cluster>> Session::GetCluster(
    const sdk::CallContext& context) {
  return cluster_.Get(context, [&] { return Discover(context); });
}

absl::StatusOr<Cluster> Session::Discover(const sdk::CallContext& context) const {
  std::string region = config_.region;
  absl::StatusOr<OwnInstance> own;
  if (region.empty() || !config_.detached()) {
    own = ReadOwnInstance(context, config_, network_);
    // That the call has ended says nothing about the metadata service.
    HAWSER_RETURN_IF_ERROR(context.CheckActive());
    if (region.empty()) region = own.ok() ? own->region : RegionVariable(network_.environment);
    if (!own.ok() && (region.empty() || !config_.detached())) {
      return absl::UnavailableError(
          absl::StrCat("the plugin cannot tell where it runs (set Region, VPC, SubnetID and "
                       "KubernetesClusterID to do without): ",
                       own.status().message()));
    }
  }

  const auto endpoint = [&](Api api) {
    return ResolveEndpoint(api, region, config_, network_.environment);
  };
  const auto credentials = MakeCredentialSource(recipe_, config_, endpoint(Api::kSts), network_);
  Cluster cluster = {.config = config_,
                     .region = region,
                     .vpc_id = config_.vpc_id,
                     .fallback_subnet_id = config_.subnet_id,
                     .tags = {config_.cluster_id, config_.write_legacy_tag},
                     .ec2 = {network_.api, endpoint(Api::kEc2), credentials},
                     .elb = {network_.api, endpoint(Api::kElb), credentials},
                     .elbv2 = {network_.api, endpoint(Api::kElbV2), credentials}};
  if (!config_.detached()) {
    HAWSER_RETURN_IF_ERROR(
        Annotate(AdoptPlaceOf(own->id, context, cluster), "the plugin's own instance " + own->id));
  }

  LogFields fields = {{"region", region},
                      {"vpc", cluster.vpc_id},
                      {"clusterID", cluster.tags.id},
                      {"credentials", recipe_.Describe()}};
  for (const Api api : kAllApis) fields.emplace_back(ApiName(api), endpoint(api).url);
  LogInfo("Using AWS", fields);
  return cluster;
}

}  // namespace hawser::aws
