#include "plugins/aws/query/query_client.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "hawser/cloud/paging.h"
#include "plugins/aws/query/errors.h"
#include "plugins/aws/query/signer.h"

namespace hawser::aws {
namespace {

// Far above any quota. It bounds the memory that a listing with no end can take.
constexpr size_t kMaxListEntries = 100'000;

// A 200 from a proxy or a portal must not read as an empty answer.
absl::StatusOr<Xml> ReadResult(absl::string_view body, Api api, absl::string_view action,
                               cloud::Effect effect) {
  HAWSER_ASSIGN_OR_RETURN(Xml root, Xml::Parse(body));
  if (root.name() != absl::StrCat(action, "Response")) {
    return absl::InvalidArgumentError("it does not answer this action");
  }
  if (api == Api::kEc2) return root;
  Xml result = root.Child(absl::StrCat(action, "Result"));
  if (!result.exists() && effect == cloud::Effect::kRead) {
    return absl::InvalidArgumentError("it has no result");
  }
  return result;
}

}  // namespace

QueryClient::QueryClient(std::shared_ptr<cloud::ApiClient> client, Endpoint endpoint,
                         std::shared_ptr<CredentialSource> credentials, http::Headers headers)
    : client_(std::move(client)),
      endpoint_(std::move(endpoint)),
      credentials_(std::move(credentials)),
      headers_(std::move(headers)) {}

absl::StatusOr<Xml> QueryClient::Read(const sdk::CallContext& context, absl::string_view action,
                                      const Params& params) const {
  return Call(context, action, params, cloud::Effect::kRead);
}

absl::StatusOr<Xml> QueryClient::Write(const sdk::CallContext& context, absl::string_view action,
                                       const Params& params, cloud::Effect effect) const {
  return Call(context, action, params, effect);
}

absl::Status QueryClient::List(const sdk::CallContext& context, absl::string_view action,
                               const Params& params, absl::string_view list,
                               absl::FunctionRef<void(const Xml&)> visit) const {
  const bool ec2 = endpoint_.api == Api::kEc2;
  const auto broken = [&](absl::string_view cause) {
    return absl::UnavailableError(absl::StrCat(ApiName(endpoint_.api), ":", action, ": ", cause));
  };
  size_t entries = 0;
  return cloud::ForEachPage([&](const std::string& token) -> absl::StatusOr<std::string> {
    HAWSER_ASSIGN_OR_RETURN(
        const Xml page,
        Read(context, action, Params(params).SetUnlessEmpty(ec2 ? "NextToken" : "Marker", token)));
    if (ec2 && !page.Child(list).exists()) return broken(absl::StrCat("the reply has no ", list));
    for (const Xml& item : page.Items(list)) {
      if (++entries > kMaxListEntries) {
        return broken(absl::StrCat("the listing has more than ", kMaxListEntries, " entries"));
      }
      visit(item);
    }
    return page.Text(ec2 ? "nextToken" : "NextMarker");
  });
}

absl::StatusOr<Xml> QueryClient::Call(const sdk::CallContext& context, absl::string_view action,
                                      const Params& params, cloud::Effect effect) const {
  Credentials used;
  Xml result;
  cloud::ApiRequest call = {.operation = absl::StrCat(ApiName(endpoint_.api), ":", action),
                            .effect = effect};
  call.build = [&]() -> absl::StatusOr<http::Request> {
    http::Request request = {.method = "POST",
                             .url = endpoint_.url,
                             .headers = headers_,
                             .body = params.Encode(action, ApiVersion(endpoint_.api))};
    request.headers.emplace_back("Content-Type",
                                 "application/x-www-form-urlencoded; charset=utf-8");
    if (credentials_ != nullptr) {
      HAWSER_ASSIGN_OR_RETURN(used, credentials_->Get(context));
      HAWSER_RETURN_IF_ERROR(Sign(request, used, endpoint_, absl::Now()));
    }
    // Not signed, since proxies rewrite it.
    request.headers.emplace_back("User-Agent", absl::StrCat("hawser-aws/", Version()));
    return request;
  };
  call.judge = [&](const http::Response& response) -> cloud::Verdict {
    if (!response.ok()) return JudgeError(response);
    absl::StatusOr<Xml> read = ReadResult(response.body, endpoint_.api, action, effect);
    if (!read.ok()) {
      return {absl::UnavailableError(absl::StrCat("unreadable reply: ", read.status().message())),
              cloud::Verdict::Cause::kServerFault};
    }
    result = *std::move(read);
    return {};
  };
  if (credentials_ != nullptr) call.forget_credentials = [&] { credentials_->Forget(used); };
  HAWSER_RETURN_IF_ERROR(client_->Send(context, call).status());
  return result;
}

}  // namespace hawser::aws
