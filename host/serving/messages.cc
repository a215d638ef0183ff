#include "host/serving/messages.h"

#include <utility>

#include "absl/strings/str_split.h"

#include "hawser/base/secrets.h"
#include "hawser/base/text.h"
#include "host/kube/wire/json.h"

namespace hawser::serving {

std::vector<std::string> Request::Parameter(absl::string_view name) const {
  std::vector<std::string> values;
  for (const absl::string_view item : absl::StrSplit(query, '&')) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (parts.first == name) values.push_back(PercentDecode(parts.second));
  }
  return values;
}

Response JsonResponse(const nlohmann::json& value) {
  return {.body = Redact(kube::wire::Dump(value)) + "\n", .content_type = "application/json"};
}

Response StatusResponse(int status, absl::string_view reason, absl::string_view message) {
  Response response = JsonResponse({{"kind", "Status"},
                                    {"apiVersion", "v1"},
                                    {"metadata", nlohmann::json::object()},
                                    {"status", "Failure"},
                                    {"message", std::string(message)},
                                    {"reason", std::string(reason)},
                                    {"code", status}});
  response.status = status;
  return response;
}

}  // namespace hawser::serving
