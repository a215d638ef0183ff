#include "test/fuzz/targets/plugins.h"

#include "hawser/cloud/environment.h"
#include "plugins/alibaba/plugin.h"
#include "plugins/aws/plugin.h"
#include "plugins/azure/plugin.h"
#include "plugins/gcp/plugin.h"
#include "plugins/openstack/plugin.h"
#include "plugins/tencent/plugin.h"

namespace hawser::fuzz {

absl::StatusOr<std::unique_ptr<sdk::Plugin>> CreatePlugin(const std::string& cloud) {
  const std::string path = "/nonexistent/" + cloud;
  const auto environment = cloud::Environment::OfProcess();
  if (cloud == "alibaba") return alibaba::CreatePlugin(path, {}, environment);
  if (cloud == "aws") return aws::CreatePlugin({path}, environment);
  if (cloud == "azure") return azure::CreatePlugin({path});
  if (cloud == "gcp") return gcp::CreatePlugin({path}, {}, environment);
  if (cloud == "openstack") return openstack::CreatePlugin(path, {});
  if (cloud == "tencent") return tencent::CreatePlugin({path}, environment);
  return absl::NotFoundError("no such cloud");
}

}  // namespace hawser::fuzz
