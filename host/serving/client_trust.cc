#include "host/serving/client_trust.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/files.h"
#include "hawser/base/json_size.h"
#include "hawser/base/status.h"
#include "host/kube/wire/json.h"
#include "host/serving/reviews.h"

namespace hawser::serving {
namespace {

absl::StatusOr<std::shared_ptr<const Certificates>> ParseAuthorities(const std::string& pem) {
  return Certificates::FromPem(pem);
}

// Null for no path.
absl::StatusOr<std::unique_ptr<Followed<Certificates, std::string>>> FollowAuthorities(
    absl::string_view flag, const std::string& path) {
  if (path.empty()) return nullptr;
  return Followed<Certificates, std::string>::Load(
      absl::StrCat(flag, " (", path, ")"), [path] { return ReadConfigFile(path); },
      ParseAuthorities);
}

absl::Status ReadAuthorities(const nlohmann::json& data, const char* key,
                             std::shared_ptr<const Certificates>* out) {
  const std::string pem = kube::wire::TextAt(data, {key});
  if (pem.empty()) return absl::OkStatus();
  const auto parsed = ParseAuthorities(pem);
  if (parsed.ok()) *out = *parsed;
  return Annotate(parsed.status(), key);
}

// A list that cannot be read must not count as empty: no allowed names means any name.
absl::Status ReadNameList(const nlohmann::json& data, const char* key,
                          std::vector<std::string>* out) {
  const std::string text = kube::wire::TextAt(data, {key});
  HAWSER_RETURN_IF_ERROR(Annotate(MeasureJson(text).status(), key));
  const auto list = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!text.empty() && !list.is_array() && !list.is_null()) {
    return absl::InvalidArgumentError(absl::StrCat(key, ": not a JSON list"));
  }
  *out = JsonStrings(list);
  return absl::OkStatus();
}

absl::StatusOr<Trust> ReadTrust(const nlohmann::json& data) {
  Trust trust;
  host::FrontProxyOptions& proxy = trust.proxy;
  absl::Status status = ReadAuthorities(data, "client-ca-file", &trust.client_authorities);
  status.Update(ReadAuthorities(data, "requestheader-client-ca-file", &trust.proxy_authorities));
  status.Update(ReadNameList(data, "requestheader-allowed-names", &proxy.allowed_names));
  status.Update(ReadNameList(data, "requestheader-username-headers", &proxy.username_headers));
  status.Update(ReadNameList(data, "requestheader-uid-headers", &proxy.uid_headers));
  status.Update(ReadNameList(data, "requestheader-group-headers", &proxy.group_headers));
  status.Update(
      ReadNameList(data, "requestheader-extra-headers-prefix", &proxy.extra_header_prefixes));
  if (!status.ok()) return status;
  return trust;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ClientTrust>> ClientTrust::Create(
    const host::AuthenticationOptions& options, kube::BlockingClient* cluster) {
  std::unique_ptr<ClientTrust> trust(new ClientTrust);
  trust->proxy_flags_ = options.front_proxy;
  HAWSER_ASSIGN_OR_RETURN(trust->client_file_,
                          FollowAuthorities("--client-ca-file", options.client_ca_file));
  HAWSER_ASSIGN_OR_RETURN(
      trust->proxy_file_,
      FollowAuthorities("--requestheader-client-ca-file", options.front_proxy.client_ca_file));
  if (!options.skip_lookup && (trust->client_file_ == nullptr || trust->proxy_file_ == nullptr)) {
    trust->cluster_ = cluster;
  }
  const absl::MutexLock lock(&trust->mutex_);
  trust->looked_up_.complete = trust->cluster_ == nullptr;
  return trust;
}

Trust ClientTrust::get() const {
  const absl::MutexLock lock(&mutex_);
  Trust trust = looked_up_;
  if (client_file_ != nullptr) trust.client_authorities = client_file_->get();
  if (proxy_file_ != nullptr) {
    trust.proxy_authorities = proxy_file_->get();
    trust.proxy = proxy_flags_;
  }
  return trust;
}

void ClientTrust::ReloadFiles() {
  if (client_file_ != nullptr) client_file_->Reload();
  if (proxy_file_ != nullptr) proxy_file_->Reload();
}

absl::Status ClientTrust::LookUp() {
  if (cluster_ == nullptr) return absl::OkStatus();
  const absl::StatusOr<nlohmann::json> map =
      cluster_->Do({.resource = "configmaps",
                    .ns = "kube-system",
                    .name = "extension-apiserver-authentication",
                    .timeout = kReviewTimeout});
  Trust trust;
  if (map.ok()) {
    HAWSER_ASSIGN_OR_RETURN(trust, ReadTrust(kube::wire::At(*map, {"data"})));
  } else if (!absl::IsNotFound(map.status())) {
    return map.status();
  }
  const absl::MutexLock lock(&mutex_);
  looked_up_ = std::move(trust);
  return absl::OkStatus();
}

}  // namespace hawser::serving
