#include "plugins/openstack/api/client.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/paging.h"
#include "plugins/openstack/api/errors.h"

namespace hawser::openstack {
namespace {

// Keeps a request's first line under Apache's limit of 8,190 bytes.
constexpr size_t kIdsPerQuery = 125;
constexpr int kMaxEditAttempts = 5;

std::string QueryText(const http::Query& query) {
  return query.empty() ? "" : "?" + http::EncodeQuery(query);
}

std::string IdPath(const std::string& id) { return "/" + http::EscapeSegment(id); }

// Only the marker is taken from the link: behind a proxy it may name another host, and it may lack
// the filters. Empty on the last page.
absl::StatusOr<std::string> NextMarker(JsonView links) {
  for (const JsonView link : links.Items()) {
    if (link["rel"].Text() != "next") continue;
    const std::string href = link["href"].Text();
    for (absl::string_view part : absl::StrSplit(href, absl::ByAnyChar("?&"))) {
      if (absl::ConsumePrefix(&part, "marker=") && !part.empty()) return PercentDecode(part);
    }
    return absl::UnavailableError("the link to a listing's next page has no marker");
  }
  return "";
}

absl::StatusOr<Item> Unwrap(const Resource& resource, const Json& body) {
  Item item = {JsonView(body)[resource.name].json()};
  if (!item.id().empty()) return item;
  return absl::UnavailableError(
      absl::StrCat(ApiName(resource.api), ": the reply has no ", resource.name));
}

}  // namespace

Client::Client(Config config, std::shared_ptr<http::Transport> transport, std::string user_agent)
    : config_(std::move(config)),
      user_agent_(std::move(user_agent)),
      api_(std::make_shared<cloud::ApiClient>(std::move(transport),
                                              cloud::ApiClientOptions{.provider = "openstack"})),
      tokens_(std::make_shared<cloud::TokenCache>(
          [this](Context context) { return Renew(context); },
          cloud::CredentialOptions{.files = config_.account.files})) {}

absl::StatusOr<cloud::Expiring<std::string>> Client::Renew(Context context) {
  absl::StatusOr<Account> account = ReadAccount(config_.account_source);
  if (!account.ok()) return absl::UnauthenticatedError(account.status().message());
  // ProviderIDs and labels were made with this one.
  account->region = config_.account.region;
  HAWSER_ASSIGN_OR_RETURN(const Login login, LogIn(api_, context, *account,
                                                   {.headers = {{"User-Agent", user_agent_}},
                                                    .timeout = config_.request_timeout}));
  login_.Set(std::make_shared<const Login>(login));
  return cloud::Expiring<std::string>{login.token, login.expires};
}

absl::StatusOr<std::shared_ptr<const Login>> Client::CurrentLogin(Context context) {
  HAWSER_RETURN_IF_ERROR(tokens_->Get(context).status());
  return login_.Get();
}

absl::StatusOr<std::string> Client::Endpoint(Context context, Api api) {
  HAWSER_ASSIGN_OR_RETURN(const auto login, CurrentLogin(context));
  if (login->endpoints.contains(api)) return login->endpoints.at(api);
  const Account& account = config_.account;
  return absl::FailedPreconditionError(absl::StrCat(
      "the service catalogue has no ", account.interface, " endpoint of type ", CatalogType(api),
      account.region.empty() ? "" : " in the region " + QuotedExcerpt(account.region)));
}

absl::StatusOr<Json> Client::SendTo(Context context, std::string base_url,
                                    cloud::JsonRequest request) {
  request.headers.emplace_back("User-Agent", user_agent_);
  request.timeout = config_.request_timeout;
  const cloud::JsonClient client(api_, {.base_url = std::move(base_url),
                                        .tokens = tokens_,
                                        .token_header = "X-Auth-Token",
                                        .token_prefix = "",
                                        .judge = JudgeReply});
  HAWSER_ASSIGN_OR_RETURN(cloud::JsonResponse reply, client.Send(context, request));
  return std::move(reply.body);
}

absl::StatusOr<Json> Client::Send(Context context, const Resource& resource,
                                  cloud::JsonRequest request) {
  HAWSER_ASSIGN_OR_RETURN(std::string endpoint, Endpoint(context, resource.api));
  request.bucket = ApiName(resource.api);
  request.operation = absl::StrCat(request.bucket, ":", request.operation, "_", resource.name);
  request.url = resource.path + request.url;
  return SendTo(context, std::move(endpoint), std::move(request));
}

absl::StatusOr<Client::Items> Client::List(Context context, const Resource& resource,
                                           const http::Query& query) {
  Items items;
  const auto read_page = [&](const std::string& marker) -> absl::StatusOr<std::string> {
    http::Query page = query;
    if (!marker.empty()) page.emplace_back("marker", marker);
    HAWSER_ASSIGN_OR_RETURN(Json body,
                            Send(context, resource, {.operation = "list", .url = QueryText(page)}));
    HAWSER_RETURN_IF_ERROR(JsonView(body).RequiredItems(resource.name + "s").status());
    for (Json& each : body[resource.name + "s"]) items.push_back({std::move(each)});
    return NextMarker(JsonView(body)[resource.name + "s_links"]);
  };
  HAWSER_RETURN_IF_ERROR(cloud::ForEachPage(read_page));
  return items;
}

absl::StatusOr<Client::Items> Client::ListBy(Context context, const Resource& resource,
                                             const std::string& field,
                                             const cloud::StringSet& values,
                                             const http::Query& query) {
  Items items;
  for (const std::vector<std::string>& chunk :
       cloud::Chunks(cloud::Minus(values, {""}), kIdsPerQuery)) {
    http::Query filters = query;
    for (const std::string& value : chunk) filters.emplace_back(field, value);
    HAWSER_ASSIGN_OR_RETURN(Items found, List(context, resource, filters));
    const auto wanted = [&](const std::string& text) { return absl::c_binary_search(chunk, text); };
    for (Item& item : found) {
      if (wanted(item[field].Text()) || absl::c_any_of(item[field].Texts(), wanted)) {
        items.push_back(std::move(item));
      }
    }
  }
  return items;
}

absl::StatusOr<Client::Items> Client::ListNamed(Context context, const Resource& resource,
                                                const std::string& name) {
  HAWSER_ASSIGN_OR_RETURN(const auto login, CurrentLogin(context));
  return ListBy(context, resource, "name", {name}, {{"project_id", login->project_id}});
}

absl::StatusOr<Item> Client::Get(Context context, const Resource& resource, const std::string& id) {
  HAWSER_ASSIGN_OR_RETURN(const Json body,
                          Send(context, resource, {.operation = "get", .url = IdPath(id)}));
  return Unwrap(resource, body);
}

absl::StatusOr<std::optional<Item>> Client::Find(Context context, const Resource& resource,
                                                 const std::string& id) {
  absl::StatusOr<Item> item = Get(context, resource, id);
  if (item.ok()) return std::optional(*std::move(item));
  if (IsGone(item.status(), id)) return std::optional<Item>();
  return item.status();
}

absl::StatusOr<Item> Client::Create(Context context, const Resource& resource, const Json& fields) {
  HAWSER_ASSIGN_OR_RETURN(
      const Json body,
      Send(context, resource,
           {.operation = "create", .method = "POST", .body = {{resource.name, fields}}}));
  return Unwrap(resource, body);
}

absl::Status Client::Update(Context context, const Resource& resource, const std::string& id,
                            const Json& fields, http::Headers headers) {
  return Send(context, resource,
              {.operation = "update",
               .method = "PUT",
               .url = IdPath(id),
               .headers = std::move(headers),
               .body = {{resource.name, fields}}})
      .status();
}

absl::Status Client::Delete(Context context, const Resource& resource, const std::string& id,
                            const http::Query& query) {
  const absl::Status status =
      Send(context, resource,
           {.operation = "delete", .method = "DELETE", .url = IdPath(id) + QueryText(query)})
          .status();
  return IsGone(status, id) ? absl::OkStatus() : status;
}

absl::Status Client::EditList(Context context, const Resource& resource, const std::string& id,
                              const std::string& field,
                              absl::FunctionRef<void(Json::array_t&)> edit) {
  HAWSER_ASSIGN_OR_RETURN(const cloud::KeyedMutex::Guard turn, edits_.Lock(context, id));
  absl::Status status;
  for (int attempt = 0; attempt < kMaxEditAttempts; ++attempt) {
    HAWSER_ASSIGN_OR_RETURN(const Item item, Get(context, resource, id));
    // Writing to a list that was not shown would wipe it.
    HAWSER_RETURN_IF_ERROR(JsonView(item.json).RequiredItems(field).status());
    Json list = item[field].json();
    edit(list.get_ref<Json::array_t&>());
    if (list == item[field].json()) return absl::OkStatus();
    http::Headers headers;
    if (const std::optional<int64_t> revision = item["revision_number"].Integer()) {
      headers.emplace_back("If-Match", absl::StrCat("revision_number=", *revision));
    }
    status = Update(context, resource, id, {{field, list}}, std::move(headers));
    if (!absl::IsAborted(status)) break;
  }
  return status;
}

absl::StatusOr<bool> Client::NeutronHas(Context context, const std::string& extension) {
  const auto load = [&]() -> absl::StatusOr<cloud::StringSet> {
    HAWSER_ASSIGN_OR_RETURN(const Items all,
                            List(context, {Api::kNeutron, "extensions", "extension"}, {}));
    cloud::StringSet aliases;
    for (const Item& each : all) aliases.insert(each["alias"].Text());
    return aliases;
  };
  HAWSER_ASSIGN_OR_RETURN(const auto aliases, extensions_.Get(context, load));
  return aliases->contains(extension);
}

absl::StatusOr<int> Client::OctaviaVersion(Context context) {
  const auto load = [&]() -> absl::StatusOr<int> {
    HAWSER_ASSIGN_OR_RETURN(const std::string endpoint, Endpoint(context, Api::kOctavia));
    HAWSER_ASSIGN_OR_RETURN(const Json body, SendTo(context, WithoutVersion(endpoint) + "/",
                                                    {.operation = "octavia:list_version"}));
    int latest = -1;
    for (const JsonView version : JsonView(body)["versions"].Items()) {
      const std::string id = version["id"].Text();
      absl::string_view rest = id;
      if (int minor = 0; absl::ConsumePrefix(&rest, "v2.") && absl::SimpleAtoi(rest, &minor)) {
        latest = std::max(latest, minor);
      }
    }
    // Taking it for the oldest version would make listeners without their source ranges.
    if (latest < 0) return absl::UnavailableError("Octavia lists no version 2 of its API");
    return latest;
  };
  HAWSER_ASSIGN_OR_RETURN(const auto version, octavia_version_.Get(context, load));
  return *version;
}

}  // namespace hawser::openstack
