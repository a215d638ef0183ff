#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace hawser::aws {

// arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE.
struct Arn {
  static std::optional<Arn> Parse(absl::string_view text);

  std::string service;
  std::string account;
  std::string resource;
};

bool IsRoleArn(absl::string_view text);

}  // namespace hawser::aws
