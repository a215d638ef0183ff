#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "hawser/server/call_context.h"

namespace hawser::aws {

struct Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  // Empty for long-lived keys.
  std::string token;

  bool operator==(const Credentials&) const = default;
};

// Thread-safe.
class CredentialSource {
 public:
  virtual ~CredentialSource() = default;

  virtual absl::StatusOr<Credentials> Get(const sdk::CallContext& context) = 0;
  // AWS refused these, so the next Get() should look again.
  virtual void Forget(const Credentials& refused) = 0;
};

}  // namespace hawser::aws
