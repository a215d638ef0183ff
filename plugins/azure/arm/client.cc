#include "plugins/azure/arm/client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/text.h"
#include "hawser/base/version.h"
#include "hawser/cloud/error_text.h"
#include "hawser/cloud/paging.h"
#include "plugins/azure/credentials/tokens.h"

namespace hawser::azure {
namespace {

constexpr Backoff kPolling = {.first = absl::Milliseconds(250), .limit = absl::Seconds(5)};

bool IsRace(absl::string_view code) {
  return code == "CanceledAndSupersededDueToAnotherOperation" || code == "OperationPreempted" ||
         code == "AnotherOperationInProgress" || code == "RetryableError" ||
         code == "ReferencedResourceNotProvisioned";
}

// `status`, with the code and the words of Azure's error.
absl::Status Explained(const absl::Status& status, JsonView error) {
  const std::string code = error["code"].Text();
  if (code.empty()) return status;
  std::string words = error["message"].Text();
  for (const JsonView detail : error["details"].Items()) {
    absl::StrAppend(&words, " ", detail["message"].Text());
  }
  const std::string message =
      absl::StrCat(status.message(), ": ", cloud::ErrorText(code), ": ", cloud::ErrorText(words));
  return cloud::WithErrorCode({IsRace(code) ? absl::StatusCode::kAborted : status.code(), message},
                              code);
}

cloud::Verdict JudgeReply(const http::Response& response, JsonView body) {
  cloud::Verdict verdict = cloud::JudgeHttpStatus(response);
  if (verdict.status.ok()) return verdict;
  verdict.status = Explained(verdict.status, body["error"]);
  // A busy resource answers 429 too, which is no reason to pause all other requests.
  if (absl::IsAborted(verdict.status)) verdict.cause = cloud::Verdict::Cause::kFinal;
  return verdict;
}

bool IsGone(const absl::Status& status) {
  const std::string code = cloud::ErrorCode(status);
  return absl::IsNotFound(status) &&
         (code == "ResourceNotFound" || code == "NotFound" || code == "ParentResourceNotFound" ||
          code == "ResourceGroupNotFound");
}

// The last type in an id or a collection's address, in lower case.
std::string TypeIn(const std::vector<std::string>& segments) {
  return segments.size() < 8 ? "providers"
                             : absl::AsciiStrToLower(segments[(segments.size() - 2) | 1U]);
}

const char* ApiVersion(const Config& config, bool network,
                       const std::vector<std::string>& segments) {
  const bool stack = config.azure_stack;
  const std::string type = TypeIn(segments);
  if (network) return stack ? "2018-11-01" : "2025-05-01";
  if (type == "providers") return "2021-04-01";
  if (type == "networkinterfaces" || type == "publicipaddresses") return "2018-10-01";
  if (type == "disks") return stack ? "2019-03-01" : "2025-01-02";
  if (!stack) return "2025-04-01";
  return Same(segments[7], "virtualMachines") ? "2017-12-01" : "2019-07-01";
}

absl::StatusOr<Endpoints> Discover(const std::shared_ptr<cloud::ApiClient>& api,
                                   const sdk::CallContext& context, const Config& config) {
  const cloud::JsonClient client(api, {.base_url = config.discovery_url});
  const auto reply = client.Send(context, {.operation = "metadata:Endpoints",
                                           .url = "metadata/endpoints?api-version=2019-05-01"});
  // Whatever it says, it is no answer about the resource that the caller wants.
  if (!reply.ok()) return absl::UnavailableError(reply.status().message());
  for (const JsonView item : JsonView(reply->body).Items()) {
    if (!config.cloud.empty() && !Same(NameOf(item), config.cloud)) continue;
    const std::vector<std::string> audiences = item["authentication"]["audiences"].Texts();
    Endpoints found = {item["resourceManager"].Text(),
                       item["authentication"]["loginEndpoint"].Text(),
                       audiences.empty() ? "" : audiences.front()};
    if (found.resource_manager.empty()) found.resource_manager = config.discovery_url;
    if (IsSafeEndpoint(found.resource_manager) && IsSafeEndpoint(found.authority) &&
        !found.audience.empty()) {
      return found;
    }
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "resourceManagerEndpoint lists no usable endpoints for the cloud ", Quoted(config.cloud)));
}

http::Headers OnlyIfUnchanged(const Json& read) {
  if (read.is_null()) return {{"If-None-Match", "*"}};
  const std::string etag = JsonView(read)["etag"].Text();
  return etag.empty() ? http::Headers() : http::Headers{{"If-Match", etag}};
}

}  // namespace

Arm::Arm(Config config, const std::shared_ptr<http::Transport>& transport,
         const std::shared_ptr<http::Transport>& direct)
    : config_(std::move(config)),
      api_(std::make_shared<cloud::ApiClient>(transport, config_.api)),
      login_(std::make_shared<cloud::ApiClient>(
          config_.identity.kind == Identity::Kind::kManaged ? direct : transport,
          cloud::ApiClientOptions{.provider = config_.api.provider})) {}

absl::StatusOr<Arm::Connection> Arm::Connect(const sdk::CallContext& context) {
  Endpoints endpoints = config_.endpoints;
  if (!config_.discovery_url.empty()) {
    HAWSER_ASSIGN_OR_RETURN(endpoints, Discover(api_, context, config_));
  }
  const Identity& identity = config_.identity;
  const auto home = MakeTokens(login_, identity, endpoints, identity.tenant);
  const auto other = identity.network_tenant.empty()
                         ? nullptr
                         : MakeTokens(login_, identity, endpoints, identity.network_tenant);
  const auto client = [&](const std::shared_ptr<cloud::TokenCache>& tokens) {
    return cloud::JsonClient(
        api_, {.base_url = endpoints.resource_manager, .tokens = tokens, .judge = JudgeReply});
  };
  return Connection{client(home), client(other == nullptr ? home : other), other};
}

absl::StatusOr<cloud::JsonResponse> Arm::Send(const sdk::CallContext& context,
                                              const std::string& id, const char* verb,
                                              cloud::JsonRequest request, http::Query query) {
  HAWSER_ASSIGN_OR_RETURN(const auto connection,
                          connection_.Get(context, [&] { return Connect(context); }));
  std::vector<std::string> segments = absl::StrSplit(id, '/');
  const bool network = segments.size() > 6 && Same(segments[6], "Microsoft.Network");
  const bool in_network_tenant = network && Same(segments[2], config_.network_subscription);
  request.operation = absl::StrCat(TypeIn(segments), ":", verb);
  request.bucket = request.method == "GET" ? "reads" : "writes";
  request.timeout = absl::Minutes(1);
  if (request.url.empty()) {
    query.emplace_back("api-version", ApiVersion(config_, network, segments));
    for (std::string& segment : segments) segment = http::EscapeSegment(segment);
    request.url = absl::StrCat(absl::StrJoin(segments, "/"), "?", http::EncodeQuery(query));
  }
  if (!config_.user_agent.empty()) {
    request.headers.emplace_back("User-Agent",
                                 absl::StrCat("hawser/", Version(), " ", config_.user_agent));
  }
  if (connection->auxiliary != nullptr && !in_network_tenant) {
    HAWSER_ASSIGN_OR_RETURN(const std::string token, connection->auxiliary->Get(context));
    request.headers.emplace_back("x-ms-authorization-auxiliary", "Bearer " + token);
  }
  return (in_network_tenant ? connection->network : connection->compute).Send(context, request);
}

absl::StatusOr<Json> Arm::Get(const sdk::CallContext& context, const std::string& id,
                              const http::Query& query) {
  absl::StatusOr<cloud::JsonResponse> reply = Send(context, id, "Get", {}, query);
  if (IsGone(reply.status())) return Json();
  HAWSER_RETURN_IF_ERROR(reply.status());
  HAWSER_RETURN_IF_ERROR(Annotate(JsonView(reply->body).RequiredText("id").status(), id));
  return std::move(reply->body);
}

absl::StatusOr<std::vector<Json>> Arm::List(const sdk::CallContext& context,
                                            const std::string& collection,
                                            const http::Query& query) {
  std::vector<Json> items;
  HAWSER_RETURN_IF_ERROR(
      cloud::ForEachPage([&](const std::string& link) -> absl::StatusOr<std::string> {
        auto reply = Send(context, collection, "List", {.url = link}, query);
        if (link.empty() && IsGone(reply.status())) return "";
        HAWSER_RETURN_IF_ERROR(reply.status());
        HAWSER_RETURN_IF_ERROR(JsonView(reply->body).RequiredItems("value").status());
        for (Json& item : reply->body["value"]) items.push_back(std::move(item));
        return JsonView(reply->body)["nextLink"].Text();
      }));
  return items;
}

absl::Status Arm::Put(const sdk::CallContext& context, const std::string& id, const Json& read,
                      const Json& body) {
  HAWSER_ASSIGN_OR_RETURN(
      cloud::JsonResponse reply,
      Send(context, id, "Put", {.method = "PUT", .headers = OnlyIfUnchanged(read), .body = body}));
  return Await(context, id, std::move(reply));
}

absl::Status Arm::Delete(const sdk::CallContext& context, const std::string& id, const Json& read) {
  auto reply = Send(context, id, "Delete", {.method = "DELETE", .headers = OnlyIfUnchanged(read)});
  if (!reply.ok()) return IsGone(reply.status()) ? absl::OkStatus() : reply.status();
  return Await(context, id, *std::move(reply));
}

absl::Status Arm::Await(const sdk::CallContext& context, const std::string& id,
                        cloud::JsonResponse reply) {
  const auto header = [&](absl::string_view name) {
    return std::string(http::FindHeader(reply.headers, name).value_or(""));
  };
  const std::string operation = header("Azure-AsyncOperation");
  const std::string location = reply.status == 202 ? header("Location") : "";
  for (int polls = 0;; ++polls) {
    const JsonView body(reply.body);
    // The reply to the write may say Succeeded while the operation still runs.
    std::string state = polls == 0 ? "" : body["status"].Text();
    if (operation.empty()) {
      state = Property(body, "provisioningState").Text();
      if (state.empty() && reply.status != 202) state = "Succeeded";
    }
    if (Same(state, "Succeeded")) return absl::OkStatus();
    if (Same(state, "Failed") || Same(state, "Canceled")) {
      return Explained(absl::UnknownError("the operation ended as " + state), body["error"]);
    }
    HAWSER_RETURN_IF_ERROR(
        context.Sleep(cloud::RetryAfterHeader(reply.headers)
                          .value_or(polls == 0 ? absl::ZeroDuration() : kPolling.After(polls))));
    auto next = Send(context, id, "Poll", {.url = operation.empty() ? location : operation});
    // The write was accepted, so a refusal of the poll says nothing about its content.
    if (absl::IsInvalidArgument(next.status())) return absl::UnknownError(next.status().message());
    HAWSER_ASSIGN_OR_RETURN(reply, std::move(next));
  }
}

absl::StatusOr<Json> Arm::Zones(const sdk::CallContext& context) {
  if (config_.azure_stack || !config_.edge_zone.empty()) return Json::array();
  const auto load = [&]() -> absl::StatusOr<Json> {
    const std::string id =
        "/subscriptions/" + config_.subscription + "/providers/Microsoft.Compute";
    HAWSER_ASSIGN_OR_RETURN(const cloud::JsonResponse reply, Send(context, id, "Get", {}));
    HAWSER_ASSIGN_OR_RETURN(const auto types, JsonView(reply.body).RequiredItems("resourceTypes"));
    std::set<std::string> zones;
    for (const JsonView type : types) {
      if (!Same(type["resourceType"].Text(), "virtualMachines")) continue;
      for (const JsonView mapping : type["zoneMappings"].Items()) {
        if (RegionName(mapping["location"].Text()) != config_.location) continue;
        for (const std::string& zone : mapping["zones"].Texts()) zones.insert(zone);
      }
    }
    return Json(zones);
  };
  HAWSER_ASSIGN_OR_RETURN(const auto zones, zones_.Get(context, load));
  return *zones;
}

}  // namespace hawser::azure
