#pragma once

#include <memory>
#include <string>

#include "host/kube/client/credentials.h"
#include "host/kube/client/rest_client.h"

namespace hawser::kube {

// Tokens of a ServiceAccount in kube-system, which is made if it is missing. `issuer` asks for
// them, and must outlive the result.
std::unique_ptr<Credentials> ServiceAccountCredentials(RestClient& issuer, std::string account);

}  // namespace hawser::kube
