// The shared files of AWS's tools: ~/.aws/config and ~/.aws/credentials.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "plugins/aws/credentials/recipe.h"

namespace hawser::aws {

// The config file, then the credentials file. A path is empty if there is no home to look in.
std::vector<std::string> ProfileFiles(const cloud::Environment& environment);

// The source is kNone if the profile says nothing about credentials. It is an error if AWS_PROFILE
// names one that does not exist, or if it uses SSO, MFA or credential_process.
absl::StatusOr<Recipe> ProfileRecipe(const cloud::Environment& environment);

}  // namespace hawser::aws
