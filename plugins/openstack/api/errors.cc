#include "plugins/openstack/api/errors.h"

#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/text.h"
#include "hawser/cloud/error_text.h"

namespace hawser::openstack {
namespace {

struct Fault {
  std::string code;
  std::string message;
};

std::optional<Fault> ReadFault(cloud::JsonView body) {
  if (const cloud::JsonView error = body["NeutronError"]; error.exists()) {
    return Fault{error["type"].Text(), error["message"].Text()};
  }
  if (body["faultstring"].exists()) {
    return Fault{body["faultcode"].Text(), body["faultstring"].Text()};
  }
  if (body["code"].exists() && body["description"].exists()) {
    return Fault{body["title"].Text(), body["description"].Text()};
  }
  // Nova, Cinder and Keystone wrap the error in its kind, such as "itemNotFound".
  for (const auto& [kind, error] : body.Members()) {
    if (error["code"].exists() && error["message"].exists()) {
      return Fault{kind, error["message"].Text()};
    }
  }
  return std::nullopt;
}

}  // namespace

cloud::Verdict JudgeReply(const http::Response& response, cloud::JsonView body) {
  const std::optional<Fault> fault = ReadFault(body);
  // A list of versions comes as "300 Multiple Choices".
  if (response.status == 300 && body["versions"].exists()) return {};
  cloud::Verdict verdict = cloud::JudgeHttpStatus(response);
  if (!fault.has_value()) return verdict;
  const std::string text = cloud::ErrorText(fault->message);
  if (response.ok()) {
    return {
        absl::UnavailableError(absl::StrCat("an error inside HTTP ", response.status, ": ", text)),
        cloud::Verdict::Cause::kServerFault};
  }
  verdict.status = cloud::WithErrorCode(
      absl::Status(verdict.status.code(), absl::StrCat(verdict.status.message(), ": ", text)),
      fault->code);
  return verdict;
}

bool IsGone(const absl::Status& status, absl::string_view id) {
  return absl::IsNotFound(status) && !cloud::ErrorCode(status).empty() && !id.empty() &&
         absl::StrContains(status.message(), EscapeControls(id));
}

}  // namespace hawser::openstack
