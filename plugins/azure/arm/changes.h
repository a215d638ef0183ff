#pragma once

#include <string>

#include "hawser/server/result.h"
#include "plugins/azure/arm/resource.h"

namespace hawser::azure {

// The change that turns `before` into `after`, either of which is null for a resource that does not
// exist. It holds no address that Azure has yet to choose, so a dry run and a real one agree.
pb::Change DescribeChange(const std::string& id, const Json& before, const Json& after);

}  // namespace hawser::azure
