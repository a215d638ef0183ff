// Where credentials come from. Deciding that reads variables and files, and never the network.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "plugins/aws/query/credentials.h"

namespace hawser::aws {

struct Role {
  std::string arn;
  // Empty means one is made up.
  std::string session_name;
  std::string external_id;
  // Zero leaves it to STS.
  int duration_seconds = 0;
};

struct Recipe {
  enum class Source : uint8_t { kNone, kKeys, kWebIdentity, kContainer, kInstance };

  // For people, with no secret.
  [[nodiscard]] std::string Describe() const;

  Source source = Source::kNone;
  // For kKeys.
  Credentials keys;
  // For kWebIdentity.
  std::string token_file;
  Role web_role;
  // For kContainer and kInstance.
  std::string url;
  // Assumed in turn, each with the credentials before it.
  std::vector<Role> roles;
  // If set, all of the above came from this profile, which is read again at each renewal.
  std::string profile;
};

// The first that is configured of: keys in the environment, a web identity in the environment, the
// profile, the container endpoint, and the instance's role. If that one fails later, no other is
// tried: it would be another identity.
absl::StatusOr<Recipe> ChooseRecipe(const cloud::Environment& environment);

// Each of these has the source kNone if it is not configured.
Recipe EnvironmentKeysRecipe(const cloud::Environment& environment);
absl::StatusOr<Recipe> ContainerRecipe(const cloud::Environment& environment);
Recipe InstanceRecipe(const cloud::Environment& environment);
// The container's, or else the instance's.
absl::StatusOr<Recipe> AmbientRecipe(const cloud::Environment& environment);

}  // namespace hawser::aws
