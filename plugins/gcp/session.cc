#include "plugins/gcp/session.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/http/client.h"
#include "hawser/server/parallel.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {
namespace {

cloud::ApiClientOptions ClientOptions(const Config& config) {
  const double rate = config.requests_per_second;
  return {.provider = "gce",
          // Long enough for the turn of each Service in a full batch.
          .max_wait = absl::Seconds(10),
          .rate_limits = {.requests_per_second = rate,
                          .burst = std::max(1, static_cast<int>(4 * rate))},
          .bucket_limits = {{kTokenUrlOperation, {.requests_per_second = 0.05, .burst = 3}}}};
}

// Links in replies and providerIDs hold a project's id, never its number.
absl::StatusOr<std::string> ProjectId(const Compute& compute, const sdk::CallContext& context,
                                      const std::string& project) {
  if (!absl::c_all_of(project, absl::ascii_isdigit)) return project;
  const absl::StatusOr<Json> found = compute.Get(context, {.project = project});
  if (absl::IsPermissionDenied(found.status())) return project;
  HAWSER_RETURN_IF_ERROR(found.status());
  return found->is_null() ? project : JsonView(*found)["name"].Text();
}

}  // namespace

absl::StatusOr<std::shared_ptr<Session>> Session::Create(Config config, Flags flags,
                                                         const cloud::Environment& environment) {
  HAWSER_ASSIGN_OR_RETURN(Metadata metadata, Metadata::Create(environment));
  // Each Service that waits for an operation holds a connection, and Nodes must not queue behind.
  HAWSER_ASSIGN_OR_RETURN(auto transport,
                          http::Client::Create({.max_connections = 2 * sdk::kMaxWorkerThreads}));
  auto client = std::make_shared<cloud::ApiClient>(std::move(transport), ClientOptions(config));
  HAWSER_ASSIGN_OR_RETURN(Credentials credentials,
                          ChooseCredentials(config, environment, metadata, client));
  return std::make_shared<Session>(std::move(config), std::move(flags), std::move(metadata),
                                   std::move(credentials), std::move(client));
}

Session::Session(Config config, Flags flags, Metadata metadata, Credentials credentials,
                 std::shared_ptr<cloud::ApiClient> client)
    : config_(std::move(config)),
      flags_(std::move(flags)),
      metadata_(std::move(metadata)),
      credentials_(std::move(credentials)),
      compute_(std::move(client), Endpoint(), credentials_.tokens) {}

std::string Session::Endpoint() const {
  if (!config_.api_endpoint.empty()) return config_.api_endpoint;
  return absl::StrCat("https://compute.", credentials_.universe, "/compute/v1/");
}

std::string Session::Settings() const {
  return absl::StrCat(config_.effective_text, "; credentials: ", credentials_.description,
                      "\n; compute: ", Endpoint(), "\n; metadata: ", metadata_.url(), "\n");
}

absl::StatusOr<std::shared_ptr<const Cluster>> Session::GetCluster(
    const sdk::CallContext& context) {
  return cluster_.Get(context, [&] { return Discover(context); });
}

absl::StatusOr<Cluster> Session::Discover(const sdk::CallContext& context) const {
  const auto setting = [&](const std::string& configured, const char* key, const char* path,
                           bool (*valid)(absl::string_view)) -> absl::StatusOr<std::string> {
    if (!configured.empty()) return configured;
    const absl::StatusOr<std::string> text = metadata_.Get(context, path);
    if (text.ok() && valid(NameOf(*text))) return NameOf(*text);
    return absl::UnavailableError(
        absl::StrCat("the config has no ", key, ", and the metadata server does not tell it: ",
                     text.ok() ? "its answer is not valid" : text.status().message()));
  };
  HAWSER_ASSIGN_OR_RETURN(std::string project,
                          setting(config_.project, "project-id", "project/project-id", IsProject));
  HAWSER_ASSIGN_OR_RETURN(const std::string zone,
                          setting(config_.zone, "local-zone", "instance/zone", IsZone));
  HAWSER_ASSIGN_OR_RETURN(
      const std::string network_name,
      setting(config_.network, "network-name", "instance/network-interfaces/0/network", IsName));
  HAWSER_ASSIGN_OR_RETURN(project, ProjectId(compute_, context, project));

  const std::string& host = config_.network_project.empty() ? project : config_.network_project;
  Link network =
      Link::Parse(network_name, host).value_or(Link{host, "global", "networks", network_name});
  HAWSER_ASSIGN_OR_RETURN(network.project, ProjectId(compute_, context, network.project));
  LogInfo("Using Google Cloud", {{"project", project},
                                 {"zone", zone},
                                 {"network", network.Reference()},
                                 {"credentials", credentials_.description},
                                 {"compute", Endpoint()}});
  return Cluster{config_, flags_, compute_, project, zone, RegionOf(zone), network};
}

}  // namespace hawser::gcp
