// The two schemes that Alibaba Cloud's RPC-style APIs are signed with.
#pragma once

#include <string>

#include "absl/time/time.h"

#include "hawser/http/transport.h"
#include "plugins/alibaba/api/fields.h"

namespace hawser::alibaba {

struct Credentials {
  std::string key_id;
  std::string secret;
  // Empty for a permanent key.
  std::string token;
  bool operator==(const Credentials&) const = default;
};

struct RpcCall {
  std::string scheme;
  std::string host;
  std::string action;
  std::string version;
  Fields query;
  Fields form;
  absl::Time now;
  std::string nonce;
};

// HMAC-SHA1 over the parameters.
http::Request SignV1(const RpcCall& call, const Credentials& credentials);
// ACS3-HMAC-SHA256.
http::Request SignV3(const RpcCall& call, const Credentials& credentials);
// For the exchange of an identity token, which needs no key.
http::Request Unsigned(const RpcCall& call);

}  // namespace hawser::alibaba
