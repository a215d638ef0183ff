// The protocol's messages.
#pragma once

#include "hawser/cloudprovider/v1/cloud_provider.pb.h"

namespace hawser::conformance {

namespace pb = cloudprovider::v1;

}  // namespace hawser::conformance
