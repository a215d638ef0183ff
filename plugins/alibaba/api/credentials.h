// Where the keys come from. The first that applies: an addon token, the config, the environment,
// RRSA, the instance's RAM role.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/cloud/environment.h"
#include "plugins/alibaba/api/client.h"
#include "plugins/alibaba/api/config.h"
#include "plugins/alibaba/api/metadata.h"

namespace hawser::alibaba {

struct CredentialRecipe {
  // For people.
  std::string name;
  // `sts` does not sign.
  std::function<absl::StatusOr<cloud::Expiring<Credentials>>(const sdk::CallContext&,
                                                             const Client& sts)>
      fetch;
  // A change to one of these renews the credentials.
  std::vector<std::string> files;
};

// It does not use the network.
absl::StatusOr<CredentialRecipe> ChooseCredentials(const Config& config, const Flags& flags,
                                                   const cloud::Environment& environment,
                                                   std::shared_ptr<Metadata> metadata);

}  // namespace hawser::alibaba
