#include "plugins/gcp/credentials/metadata.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/oauth.h"
#include "hawser/http/client.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {

absl::StatusOr<Metadata> Metadata::Create(const cloud::Environment& environment) {
  const std::string host = environment.Get("GCE_METADATA_HOST");
  Metadata metadata;
  metadata.url_ = absl::StrCat("http://", host.empty() ? "169.254.169.254" : host);
  if (absl::StrContains(host, '/') || !IsHttpUrl(metadata.url_)) {
    return absl::InvalidArgumentError("GCE_METADATA_HOST must be HOST or HOST:PORT");
  }
  HAWSER_ASSIGN_OR_RETURN(
      auto transport, http::Client::Create({.proxy = {.mode = http::ProxyOptions::Mode::kNone}}));
  metadata.client_ = std::make_shared<cloud::ApiClient>(
      std::move(transport), cloud::ApiClientOptions{.provider = "gce", .max_attempts = 3});
  return metadata;
}

http::Request Metadata::RequestFor(absl::string_view path) const {
  return {.url = absl::StrCat(url_, "/computeMetadata/v1/", path),
          .headers = {{"Metadata-Flavor", "Google"}},
          .timeout = absl::Seconds(5),
          .max_response_bytes = size_t{64} << 10};
}

absl::StatusOr<std::string> Metadata::Get(const sdk::CallContext& context,
                                          absl::string_view path) const {
  HAWSER_ASSIGN_OR_RETURN(const http::Response response,
                          client_->Send(context, {.operation = "metadata.get",
                                                  .effect = cloud::Effect::kRead,
                                                  .build = [&] { return RequestFor(path); }}));
  return std::string(absl::StripAsciiWhitespace(response.body));
}

absl::StatusOr<cloud::Expiring<std::string>> Metadata::GetToken(
    const sdk::CallContext& context) const {
  return cloud::RequestAccessToken(*client_, context, "metadata.token",
                                   RequestFor("instance/service-accounts/default/token"));
}

}  // namespace hawser::gcp
