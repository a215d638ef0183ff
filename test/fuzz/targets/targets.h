// The fuzz targets. Each feeds any bytes to some of our parsers, and returns why they were
// refused, if they were. A crash, an exception and a broken Require() are findings.
#pragma once

#include <array>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "test/fuzz/targets/mutation.h"

namespace hawser::fuzz {

absl::Status FuzzAnnotations(absl::string_view input);
absl::Status FuzzCloudConfig(absl::string_view input);
absl::Status FuzzCloudReplies(absl::string_view input);
absl::Status FuzzFlags(absl::string_view input);
absl::Status FuzzKubeconfig(absl::string_view input);
absl::Status FuzzMetrics(absl::string_view input);
absl::Status FuzzProviderIds(absl::string_view input);
absl::Status FuzzWatch(absl::string_view input);

void MutateAnnotations(Mutation& mutation, std::string& input);
void MutateReplies(Mutation& mutation, std::string& input);

struct Target {
  // Also that of its seeds' folder and of its dictionary.
  const char* name;
  absl::Status (*run)(absl::string_view input);
  void (*mutate)(Mutation& mutation, std::string& input) = MutateBytes;
};

inline constexpr std::array kTargets = {
    Target{"annotations", FuzzAnnotations, MutateAnnotations},
    Target{"cloud_config", FuzzCloudConfig, MutateOnePart},
    Target{"cloud_replies", FuzzCloudReplies, MutateReplies},
    Target{"flags", FuzzFlags},
    Target{"kubeconfig", FuzzKubeconfig, MutateOnePart},
    Target{"metrics", FuzzMetrics},
    Target{"provider_ids", FuzzProviderIds},
    Target{"watch", FuzzWatch},
};

}  // namespace hawser::fuzz
