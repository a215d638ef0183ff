#include <string>
#include <vector>

#include "plugins/azure/config/config.h"

namespace hawser::azure {
namespace {

using enum cloud::ConfigType;

std::vector<cloud::ConfigKey> TopKeys() {
  const std::string group = "`resourceGroup`";
  return {
      {"cloud", kText, "`AzurePublicCloud`",
       "Or `AzureChinaCloud`, `AzureUSGovernmentCloud`, `AzureStackCloud`, or a name that "
       "`resourceManagerEndpoint` lists."},
      {"resourceManagerEndpoint", kText, "", "Is asked for the cloud's endpoints."},
      {"disableAzureStackCloud", kBool, "false", "Use today's API versions on Azure Stack."},
      {"subscriptionId", kText, "required", "The VMs' subscription."},
      {"resourceGroup", kText, "required", "The VMs' resource group."},
      {"location", kText, "required", "The region of new resources."},
      {"networkResourceSubscriptionID", kText, "`subscriptionId`",
       "Holds load balancers, public IPs, the network, its security group and its route table."},
      {"networkResourceTenantID", kText, "`tenantId`",
       "That subscription's tenant. Another tenant is refused with a managed identity."},
      {"extendedLocationName", kText, "", "The edge zone of new resources."},
      {"extendedLocationType", kText, "", "`EdgeZone`. The name counts only with it."},
      {"tags", kText, "", "`KEY=VALUE,...`, for resources that the plugin writes."},
      {"systemTags", kText, "",
       "Prefixes of tag keys. If set, a tag that is neither wanted nor matched is removed."},
      {"userAgent", kText, "", "Added to the User-Agent header."},

      {"tenantId", kText, "", "`AZURE_TENANT_ID` wins."},
      {"aadClientId", kText, "", "`AZURE_CLIENT_ID` wins."},
      {"aadClientSecret", kSecret, "", "`AZURE_CLIENT_SECRET` wins."},
      {"aadClientCertPath", kText, "", "A certificate and its RSA key, as PEM or PKCS#12."},
      {"aadClientCertPassword", kSecret, "", "For PKCS#12."},
      {"useManagedIdentityExtension", kBool, "false", "Use the VM's identity."},
      {"userAssignedIdentityID", kText, "the system-assigned one", "A client id or a resource id."},
      {"instanceMetadataEndpoint", kText, "`http://169.254.169.254`",
       "Where that identity's tokens come from. Hawser's own key."},
      {"useFederatedWorkloadIdentityExtension", kBool, "false", "Use workload identity."},
      {"aadFederatedTokenFile", kText, "",
       "Its token. `AZURE_FEDERATED_TOKEN_FILE` wins, and switches it on."},
      {"aadMSIDataPlaneIdentityPath", kText, "", "Refused as the only credential."},

      {"vmType", kText, "`vmss`",
       "`vmss` and `vmssflex` look for a Node's name in scale sets of both kinds, and among plain "
       "VMs. `standard` looks only among those."},
      {"disableAvailabilitySetNodes", kBool, "false", "Look for no plain VM by name."},
      {"nodeInstanceNotFoundGracePeriodInSeconds", kInteger, "0",
       "A younger Node is never reported as gone."},
      {"vmCacheTTLInSeconds", kInteger, "60", "How long lists of VMs and interfaces are kept."},
      {"disableAPICallCache", kBool, "false", "Keep none."},

      {"routeTableName", kText, "", "Needed for routes. It is created if it is missing."},
      {"routeTableResourceGroup", kText, group, "Where it is."},
      {"routeUpdateIntervalInSeconds", kNumber, "10", "The least time between two writes of it."},

      {"vnetName", kText, "", "Needed for internal load balancers and `nodeIP` pools."},
      {"vnetResourceGroup", kText, group, "Where it is."},
      {"subnetName", kText, "", "The subnet of internal frontends."},
      {"securityGroupName", kText, "", "Needed for load balancers. It must exist."},
      {"securityGroupResourceGroup", kText, group, "Where it is."},
      {"privateLinkServiceResourceGroup", kText, group, "Holds private link services."},
      {"loadBalancerSku", kText, "`standard`", "Or `basic`."},
      {"loadBalancerName", kText, "`--cluster-name`", "The internal one adds `-internal`."},
      {"loadBalancerResourceGroup", kText, group, "Where they are."},
      {"loadBalancerBackendPoolConfigurationType", kText, "`nodeIPConfiguration`",
       "That writes membership on interfaces and scale sets; `nodeIP` lists addresses in the "
       "pool."},
      {"enableMigrateToIPBasedBackendPoolAPI", kBool, "false",
       "A pool that would need this migration is refused."},
      {"preConfiguredBackendPoolLoadBalancerTypes", kText, "",
       "`internal`, `external` or `all`: their members are left alone, and they are never "
       "deleted."},
      {"excludeMasterFromStandardLB", kBool, "true", "Add no control plane Node to a pool."},
      {"putVMSSVMBatchSize", kInteger, "1", "How many instances of one scale set join at once."},
      {"disableOutboundSNAT", kBool, "false", "Copied to each rule. Standard only."},
      {"primaryScaleSetName", kText, "", "The VM set behind the first Basic load balancer."},
      {"primaryAvailabilitySetName", kText, "", "The same, with `vmType: standard`."},
      {"maximumLoadBalancerRuleCount", kInteger, "250", "For the choice among Basic ones."},
      {"clusterServiceLoadBalancerHealthProbeMode", kText, "`servicenodeport`",
       "`shared` probes kube-proxy, for Services with the traffic policy Cluster."},
      {"clusterServiceSharedLoadBalancerHealthProbePort", kInteger, "10256", "That probe's port."},
      {"clusterServiceSharedLoadBalancerHealthProbePath", kText, "`/healthz`", "Its path."},
      {"enableIPTagMutationForExistingPublicIP", kBool, "false",
       "Change a public IP's IP tags in place. Otherwise such a change is refused."},
      {"serviceGatewayEnabled", kBool, "false", "Refused if true."},

      {"cloudProviderBackoff", kBool, "false",
       "Use the next three. Otherwise a request gets 4 attempts within a second."},
      {"cloudProviderBackoffRetries", kInteger, "6", "Attempts for each request."},
      {"cloudProviderBackoffDuration", kInteger, "5", "Seconds before the second."},
      {"cloudProviderBackoffExponent", kNumber, "1.5",
       "The wait doubles, up to the last that this factor would give, and at most a minute."},
      {"cloudProviderRateLimit", kBool, "false", "Use the next four. Requests wait their turn."},
      {"cloudProviderRateLimitQPS", kNumber, "1", "Reads a second."},
      {"cloudProviderRateLimitBucket", kInteger, "5", "Reads at once."},
      {"cloudProviderRateLimitQPSWrite", kNumber, "as for reads", "Writes a second."},
      {"cloudProviderRateLimitBucketWrite", kInteger, "as for reads", "Writes at once."},
  };
}

// Common in existing files, and about upstream's own workings.
std::vector<cloud::ConfigKey> WithIdleKeys(std::vector<cloud::ConfigKey> keys) {
  for (const char* name :
       {"cloudConfigType", "cloudProviderBackoffJitter", "cloudProviderBackoffMode",
        "enableVmssFlexNodes", "listVmssVirtualMachinesWithoutInstanceView",
        "routeUpdateWaitingInSeconds", "useInstanceMetadata", "availabilitySetsCacheTTLInSeconds",
        "loadBalancerCacheTTLInSeconds", "nonVmssUniformNodesCacheTTLInSeconds",
        "nsgCacheTTLInSeconds", "plsCacheTTLInSeconds", "publicIPCacheTTLInSeconds",
        "routeTableCacheTTLInSeconds", "vmssCacheTTLInSeconds", "vmssFlexCacheTTLInSeconds",
        "vmssFlexVMCacheTTLInSeconds", "vmssVirtualMachinesCacheTTLInSeconds"}) {
    keys.push_back({name, kText, "", "No effect."});
  }
  return keys;
}

}  // namespace

const cloud::ConfigTable& ConfigKeys() {
  static const auto* const kTable = new cloud::ConfigTable({
      {.name = "", .keys = WithIdleKeys(TopKeys())},
      {.name = "tagsMap", .keys = {{"*", kText, "", "A tag. It wins over `tags`."}}},
      {.name = "multipleStandardLoadBalancerConfigurations",
       .repeated = true,
       .keys = {{"*", kText, "", "Refused."}}},
  });
  return *kTable;
}

}  // namespace hawser::azure
