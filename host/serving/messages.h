// A request and a reply, free of the HTTP library's types.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"

#include "hawser/http/transport.h"

namespace hawser::serving {

class Certificates;

struct Request {
  std::string method;
  std::string path;  // As it was sent: the text that is authorised is the text that is routed.
  std::string query;
  http::Headers headers;
  std::string body;
  // What the client presented, its own certificate first. Not yet verified. Null if none.
  std::shared_ptr<const Certificates> client_chain;

  // The values of a query parameter, decoded. One with no "=" has an empty value.
  [[nodiscard]] std::vector<std::string> Parameter(absl::string_view name) const;
};

struct Response {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  http::Headers headers;
};

// Invalid UTF-8 in `value` is replaced.
Response JsonResponse(const nlohmann::json& value);

// A failure as Kubernetes sends one: a Status object.
Response StatusResponse(int status, absl::string_view reason, absl::string_view message);

}  // namespace hawser::serving
