#include "plugins/alibaba/api/client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/error_text.h"
#include "hawser/cloud/paging.h"
#include "hawser/server/result.h"
#include "plugins/alibaba/api/reply.h"

namespace hawser::alibaba {
namespace {

struct ProductFacts {
  Product product;
  const char* name;
  const char* version;
};

// In the order of the enum.
constexpr ProductFacts kProducts[] = {
    {Product::kEcs, "ecs", "2014-05-26"}, {Product::kVpc, "vpc", "2016-04-28"},
    {Product::kSlb, "slb", "2014-05-15"}, {Product::kNlb, "nlb", "2022-04-30"},
    {Product::kAlb, "alb", "2020-06-16"}, {Product::kSts, "sts", "2015-04-01"}};

const ProductFacts& FactsOf(Product product) { return kProducts[static_cast<size_t>(product)]; }

bool StartsWithAny(absl::string_view text, std::initializer_list<absl::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](absl::string_view prefix) { return absl::StartsWith(text, prefix); });
}

bool IsBusyCode(absl::string_view code) {
  return StartsWithAny(
      code, {"Conflict.Lock", "InvalidOperation.Conflict", "SystemBusy", "OperationBusy",
             "ServiceIsConfiguring", "ServiceIsStopping", "BackendServer.configuring",
             "TaskConflict", "OperationConflict", "IncorrectRouteEntryStatus", "IncorrectVpcStatus",
             "IncorrectStatus.", "IdempotenceProcessing"});
}

bool TakesClientToken(Product product, const std::string& action) {
  if (product == Product::kAlb) return !action.ends_with("TagResources");
  return product == Product::kNlb || action == "CreateLoadBalancer" ||
         action == "CreateRouteEntry" || action == "CreateSecurityGroup" ||
         action == "AuthorizeSecurityGroup" || action == "RevokeSecurityGroup";
}

// Where the vendor's SDKs put it.
bool GoesInBody(Product product, const std::string& action, const std::string& name) {
  if (product != Product::kNlb) return name == "OIDCToken";
  if (action == "ListServerGroups") return !name.starts_with("Tag.");
  return !StartsWithAny(action, {"Get", "ListLoadBalancers", "ListListeners"});
}

}  // namespace

absl::StatusOr<Endpoints> Endpoints::Read(const cloud::Environment& environment, bool use_public) {
  Endpoints endpoints = {.use_public = use_public};
  if (environment.Get("ALICLOUD_CLIENT_SCHEME") == "HTTP") endpoints.scheme = "http";
  for (const ProductFacts& facts : kProducts) {
    const std::string variable = absl::AsciiStrToUpper(facts.name) + "_ENDPOINT";
    const std::string text = environment.Get(variable);
    if (text.empty()) continue;
    const auto url = http::Url::Parse(absl::StrContains(text, "://") ? text : "https://" + text);
    if (!url.ok()) return Annotate(url.status(), variable);
    endpoints.overrides[facts.product] = url->authority();
  }
  if (const std::string text = environment.Get("METADATA_ENDPOINT"); !text.empty()) {
    HAWSER_RETURN_IF_ERROR(Annotate(http::Url::Parse(text).status(), "METADATA_ENDPOINT"));
    endpoints.metadata_url = std::string(absl::StripSuffix(text, "/"));
  }
  return endpoints;
}

std::string Endpoints::Host(Product product, absl::string_view region) const {
  if (overrides.contains(product)) return overrides.at(product);
  return absl::StrCat(FactsOf(product).name, use_public ? "." : "-vpc.", region, ".aliyuncs.com");
}

std::string Endpoints::Describe(absl::string_view region) const {
  std::string text = absl::StrCat("; metadata: ", metadata_url, "\n");
  for (const ProductFacts& facts : kProducts) {
    absl::StrAppend(&text, "; ", facts.name, ": ", scheme, "://", Host(facts.product, region),
                    "\n");
  }
  return text;
}

cloud::Verdict JudgeError(const http::Response& response) {
  using Cause = cloud::Verdict::Cause;
  using Code = absl::StatusCode;
  const Fields error = Fields::Of(ParseReply(response.body).value_or(cloud::Json()));
  const std::string code = error.Text("Code");
  if (code.empty()) {
    const cloud::Verdict plain = cloud::JudgeHttpStatus(response);
    if (plain.cause != Cause::kFinal) return plain;
    return {absl::UnavailableError(plain.status.message())};
  }
  const auto verdict = [&](Code kind, Cause cause = Cause::kFinal) -> cloud::Verdict {
    // A refused signature is answered with the signed text, which holds the security token.
    const std::string detail = kind == Code::kUnauthenticated
                                   ? "the credentials were refused"
                                   : cloud::ErrorText(error.Text("Message"));
    const std::string message = absl::StrCat(cloud::ErrorText(code), ": ", detail, " (request ",
                                             cloud::ErrorText(error.Text("RequestId")), ")");
    return {cloud::WithErrorCode(absl::Status(kind, message), code), cause};
  };
  if (code.starts_with("Throttling")) return verdict(Code::kResourceExhausted, Cause::kThrottled);
  if (IsBusyCode(code)) return verdict(Code::kAborted);
  if (StartsWithAny(code, {"InvalidAccessKey", "InvalidSecurityToken", "SignatureDoesNotMatch",
                           "IncompleteSignature", "InvalidTimeStamp", "AuthenticationFail"})) {
    return verdict(Code::kUnauthenticated, Cause::kStaleCredentials);
  }
  if (code == "Forbidden" ||
      StartsWithAny(code, {"Forbidden.RAM", "Forbidden.NoPermission", "Forbidden.Unauthorized",
                           "Forbidden.SubUser", "NoPermission", "AccessDenied"}) ||
      !error.Under("AccessDeniedDetail").empty()) {
    return verdict(Code::kPermissionDenied);
  }
  if (response.status >= 500 || code == "SignatureNonceUsed") {
    return verdict(Code::kUnavailable, Cause::kServerFault);
  }
  const bool bad_value = StartsWithAny(code, {"InvalidParam", "IllegalParam", "MissingParam"});
  return verdict(bad_value ? Code::kInvalidArgument : Code::kFailedPrecondition);
}

absl::Status Await(const sdk::CallContext& context, absl::string_view what,
                   absl::FunctionRef<absl::StatusOr<bool>()> done) {
  const absl::Time limit = MonotonicNow() + std::min(absl::Seconds(20), context.TimeLeft() / 2);
  for (absl::Duration pause = absl::Milliseconds(20);;
       pause = std::min(pause * 3, absl::Seconds(2))) {
    HAWSER_ASSIGN_OR_RETURN(const bool finished, done());
    if (finished) return absl::OkStatus();
    if (MonotonicNow() > limit) return sdk::Pending(what, absl::Seconds(2));
    HAWSER_RETURN_IF_ERROR(context.Sleep(pause));
  }
}

Client::Client(std::shared_ptr<cloud::ApiClient> api, Endpoints endpoints, std::string region,
               std::shared_ptr<CredentialSource> credentials)
    : api_(std::move(api)),
      endpoints_(std::move(endpoints)),
      region_(std::move(region)),
      credentials_(std::move(credentials)) {}

absl::StatusOr<Fields> Client::Read(const sdk::CallContext& context, Product product,
                                    const std::string& action, const Fields& parameters) const {
  HAWSER_ASSIGN_OR_RETURN(const cloud::Json reply,
                          Call(context, product, action, parameters, cloud::Effect::kRead));
  return Fields::Of(reply);
}

absl::StatusOr<std::vector<Fields>> Client::List(const sdk::CallContext& context, Product product,
                                                 const std::string& action, Fields parameters,
                                                 absl::string_view path) const {
  const bool numbered = parameters.contains("PageSize");
  std::vector<Fields> items;
  int pages = 0;
  const auto read_page = [&](const std::string& token) -> absl::StatusOr<std::string> {
    if (!token.empty()) parameters[numbered ? "PageNumber" : "NextToken"] = token;
    HAWSER_ASSIGN_OR_RETURN(const cloud::Json reply,
                            Call(context, product, action, parameters, cloud::Effect::kRead));
    const cloud::JsonView page(reply);
    cloud::JsonView list = page;
    for (const absl::string_view name : absl::StrSplit(path, '.')) list = list[name];
    const std::optional<int64_t> total = page["TotalCount"].Integer();
    const auto incomplete = [&] {
      return absl::UnavailableError(absl::StrCat(action, ": the reply lacks some of ", path));
    };
    if (!list.json().is_array() && total != 0) return incomplete();
    for (const cloud::JsonView& item : list.Items()) items.push_back(Fields::Of(item.json()));
    if (!numbered) return page["NextToken"].Text();
    if (total.has_value() && std::ssize(items) >= *total) return "";
    if (list.Items().empty()) return incomplete();
    return absl::StrCat(++pages + 1);
  };
  HAWSER_RETURN_IF_ERROR(cloud::ForEachPage(read_page));
  return items;
}

absl::StatusOr<Fields> Client::Write(const sdk::CallContext& context, Product product,
                                     const std::string& action, Fields parameters) const {
  if (TakesClientToken(product, action)) parameters.emplace("ClientToken", cloud::RandomUuid());
  const bool repeatable =
      parameters.contains("ClientToken") || StartsWithAny(action, {"Set", "Tag"});
  const cloud::Effect effect = repeatable ? cloud::Effect::kIdempotentWrite : cloud::Effect::kWrite;
  absl::StatusOr<cloud::Json> reply;
  const absl::Status waited = Await(context, action, [&]() -> absl::StatusOr<bool> {
    reply = Call(context, product, action, parameters, effect);
    return !IsBusyCode(cloud::ErrorCode(reply.status()));
  });
  if (!waited.ok() && !sdk::IsPending(waited)) return waited;
  if (!reply.ok()) return reply.status();
  return Fields::Of(*reply);
}

absl::StatusOr<cloud::Json> Client::Call(const sdk::CallContext& context, Product product,
                                         const std::string& action, Fields parameters,
                                         cloud::Effect effect) const {
  if (product != Product::kSts && action != "GetJobStatus") parameters.emplace("RegionId", region_);
  RpcCall call = {.scheme = endpoints_.scheme,
                  .host = endpoints_.Host(product, region_),
                  .action = action,
                  .version = FactsOf(product).version};
  for (const auto& [name, value] : parameters) {
    (GoesInBody(product, action, name) ? call.form : call.query)[name] = value;
  }
  Credentials used;
  cloud::Json result;
  cloud::ApiRequest request = {.operation = absl::StrCat(FactsOf(product).name, ":", action),
                               .effect = effect};
  request.build = [&]() -> absl::StatusOr<http::Request> {
    if (credentials_ != nullptr) {
      HAWSER_ASSIGN_OR_RETURN(used, credentials_->Get(context));
    }
    call.now = absl::Now();
    call.nonce = cloud::RandomUuid();
    // Each product gets the scheme that cloud-provider-alibaba-cloud is known to work with.
    http::Request built = credentials_ == nullptr    ? Unsigned(call)
                          : product == Product::kNlb ? SignV3(call, used)
                                                     : SignV1(call, used);
    built.headers.emplace_back("accept", "application/json");
    built.headers.emplace_back("user-agent", absl::StrCat("hawser-alibaba/", Version()));
    return built;
  };
  request.judge = [&](const http::Response& response) -> cloud::Verdict {
    result = nullptr;  // An earlier attempt's may be large.
    if (!response.ok()) return JudgeError(response);
    absl::StatusOr<cloud::Json> parsed = ParseReply(response.body);
    if (!parsed.ok()) {
      return {absl::UnavailableError(
                  absl::StrCat("the reply is not the cloud's: ", parsed.status().message())),
              cloud::Verdict::Cause::kServerFault};
    }
    result = *std::move(parsed);
    // A 200 from a proxy must not read as an empty answer.
    if (cloud::JsonView(result)["RequestId"].exists()) return {};
    return {absl::UnavailableError("the reply is not the cloud's"),
            cloud::Verdict::Cause::kServerFault};
  };
  if (credentials_ != nullptr) request.forget_credentials = [&] { credentials_->Forget(used); };
  HAWSER_RETURN_IF_ERROR(api_->Send(context, request).status());
  return result;
}

}  // namespace hawser::alibaba
