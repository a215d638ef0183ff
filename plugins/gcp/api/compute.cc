#include "plugins/gcp/api/compute.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/backoff.h"
#include "hawser/base/status.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/paging.h"
#include "hawser/http/url.h"
#include "plugins/gcp/api/errors.h"

namespace hawser::gcp {
namespace {

// Between waits that return early.
constexpr Backoff kWaitPause = {.first = absl::Milliseconds(20), .limit = absl::Seconds(1)};
// The server ends a wait after two minutes.
constexpr absl::Duration kWaitTimeout = absl::Seconds(150);
// Room for 100,000 resources. At the default rate, the SDK's own limit is over a minute away.
constexpr int kMaxListingPages = 200;

std::string OperationName(const Link& link, absl::string_view method) {
  return absl::StrCat(link.collection.empty() ? "projects" : link.collection, ".", method);
}

std::string WithQuery(absl::string_view path, http::Query query = {}) {
  query.emplace_back("prettyPrint", "false");
  return absl::StrCat(path, "?", http::EncodeQuery(query));
}

// A read holds nothing that the author of a Service could mend.
absl::Status AsReadFailure(const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? absl::FailedPreconditionError(status.message()) : status;
}

cloud::JsonRequest RequestFor(const Write& write) {
  cloud::JsonRequest request = {.operation = OperationName(write.target, write.method),
                                .method = "POST",
                                .body = write.body,
                                .effect = cloud::Effect::kIdempotentWrite,
                                .bucket = "write"};
  Link target = write.target;
  std::string suffix;
  if (write.method == "insert") {
    request.body["name"] = std::exchange(target.name, "");
  } else if (write.method == "delete") {
    request.method = "DELETE";
  } else if (write.method == "update") {
    request.method = "PUT";
  } else if (write.method == "patch") {
    request.method = "PATCH";
  } else {
    suffix = "/" + write.method;
  }
  // The server acts once for each id, however often the request arrives.
  request.url = WithQuery(target.Path() + suffix, {{"requestId", cloud::RandomUuid()}});
  return request;
}

}  // namespace

Compute::Compute(std::shared_ptr<cloud::ApiClient> client, std::string base_url,
                 std::shared_ptr<cloud::TokenCache> tokens)
    : client_(std::move(client),
              {.base_url = std::move(base_url), .tokens = std::move(tokens), .judge = JudgeReply}) {
}

absl::StatusOr<Json> Compute::Get(const sdk::CallContext& context, const Link& link) const {
  const std::string operation = OperationName(link, "get");
  absl::StatusOr<cloud::JsonResponse> reply = client_.Send(
      context, {.operation = operation, .url = WithQuery(link.Path()), .bucket = "read"});
  if (IsAbsent(reply.status())) return Json();
  if (!reply.ok()) return AsReadFailure(reply.status());
  HAWSER_RETURN_IF_ERROR(Annotate(JsonView(reply->body).RequiredText("name").status(), operation));
  return std::move(reply->body);
}

absl::StatusOr<std::vector<Json>> Compute::List(const sdk::CallContext& context, Link collection,
                                                const Listing& listing) const {
  collection.name.clear();
  return ReadPages(
      context, {.operation = OperationName(collection, "list"), .url = collection.Path()}, listing);
}

absl::StatusOr<std::vector<Json>> Compute::ListMembers(const sdk::CallContext& context,
                                                       const Link& group, absl::string_view method,
                                                       const Json& body) const {
  return ReadPages(context,
                   {.operation = OperationName(group, method),
                    .method = "POST",
                    .url = absl::StrCat(group.Path(), "/", method),
                    .body = body},
                   {});
}

absl::StatusOr<std::vector<Json>> Compute::ReadPages(const sdk::CallContext& context,
                                                     cloud::JsonRequest request,
                                                     const Listing& listing) const {
  const std::string path = request.url;
  request.effect = cloud::Effect::kRead;
  request.bucket = "list";
  std::vector<Json> items;
  int pages = 0;
  const auto read_page = [&](const std::string& token) -> absl::StatusOr<std::string> {
    if (++pages > kMaxListingPages) {
      return absl::UnavailableError(
          absl::StrCat("the listing has more than ", kMaxListingPages, " pages"));
    }
    http::Query query = {{"maxResults", "500"}};
    if (!listing.filter.empty()) query.emplace_back("filter", listing.filter);
    if (!listing.fields.empty()) {
      query.emplace_back("fields", "kind,nextPageToken,warning,items(" + listing.fields + ")");
    }
    if (!token.empty()) query.emplace_back("pageToken", token);
    request.url = WithQuery(path, std::move(query));
    HAWSER_ASSIGN_OR_RETURN(cloud::JsonResponse reply, client_.Send(context, request));
    const JsonView page(reply.body);
    // An empty list has no `items`, so `kind` is what tells it from a reply that is not the API's.
    const std::string warning = page["warning"]["code"].Text();
    if (page["kind"].Text().empty() || warning == "UNREACHABLE" || warning == "PARTIAL_SUCCESS") {
      return absl::UnavailableError(request.operation + ": the reply is not a complete listing");
    }
    if (page["items"].json().is_array()) {
      for (Json& item : reply.body["items"]) items.push_back(std::move(item));
    }
    return page["nextPageToken"].Text();
  };
  HAWSER_RETURN_IF_ERROR(AsReadFailure(cloud::ForEachPage(read_page)));
  return items;
}

absl::Status Compute::Perform(const sdk::CallContext& context, const Write& write) const {
  const cloud::JsonRequest request = RequestFor(write);
  absl::StatusOr<cloud::JsonResponse> reply = client_.Send(context, request);
  absl::Status status = reply.status();
  if (reply.ok()) {
    HAWSER_ASSIGN_OR_RETURN(const Json done, Await(context, write.target, std::move(reply->body)));
    status = Annotate(JudgeOperation(JsonView(done)).status, request.operation);
  }
  return write.method == "delete" && IsAbsent(status) ? absl::OkStatus() : status;
}

absl::StatusOr<Json> Compute::Await(const sdk::CallContext& context, const Link& target,
                                    Json operation) const {
  for (int waits = 0; JsonView(operation)["status"].Text() != "DONE"; ++waits) {
    if (waits > 0) HAWSER_RETURN_IF_ERROR(context.Sleep(kWaitPause.After(waits)));
    HAWSER_ASSIGN_OR_RETURN(const std::string name, JsonView(operation).RequiredText("name"));
    const Link link = {target.project, target.scope, "operations", name};
    absl::StatusOr<cloud::JsonResponse> reply =
        client_.Send(context, {.operation = "operations.wait",
                               .method = "POST",
                               .url = WithQuery(link.Path() + "/wait"),
                               .effect = cloud::Effect::kRead,
                               .bucket = "wait",
                               .timeout = kWaitTimeout});
    // A refused wait must not pass for the write's own refusal.
    if (!reply.ok()) {
      return absl::UnavailableError(absl::StrCat("the outcome of operation ", name,
                                                 " is unknown: ", reply.status().message()));
    }
    operation = std::move(reply->body);
  }
  return operation;
}

}  // namespace hawser::gcp
