#include "plugins/gcp/credentials/key_file.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/files.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/json.h"
#include "hawser/http/url.h"
#include "plugins/gcp/config/syntax.h"

namespace hawser::gcp {
namespace {

using cloud::JsonView;

class KeyFileReader {
 public:
  absl::StatusOr<KeyFile> Read(JsonView json) && {
    file_.type = json["type"].Text();
    file_.universe = json["universe_domain"].Text();
    if (file_.universe.empty()) file_.universe = kDefaultUniverse;
    if (!http::IsHost(file_.universe)) mistakes_.emplace_back("universe_domain is not a domain");
    if (file_.type == "impersonated_service_account") {
      ReadIdentity(json["source_credentials"]);
      ReadImpersonation(json);
    } else {
      ReadIdentity(json);
    }
    if (!mistakes_.empty()) return absl::InvalidArgumentError(absl::StrJoin(mistakes_, "; "));
    return std::move(file_);
  }

 private:
  std::string Required(JsonView json, absl::string_view key) {
    std::string value = json[key].Text();
    if (value.empty()) mistakes_.push_back(absl::StrCat(key, " is missing"));
    return value;
  }

  std::string Secret(JsonView json, absl::string_view key) {
    std::string value = Required(json, key);
    RegisterSecret(value);
    return value;
  }

  std::string Url(JsonView json, absl::string_view key, const std::string& fallback = "") {
    if (!fallback.empty() && json[key].Text().empty()) return fallback;
    std::string url = Required(json, key);
    if (!url.empty() && !IsHttpUrl(url)) mistakes_.push_back(absl::StrCat(key, " is not a URL"));
    return url;
  }

  void Refuse(JsonView json, absl::string_view key, absl::string_view what) {
    if (json[key].exists()) {
      mistakes_.push_back(absl::StrCat(key, ": ", what, " is not implemented"));
    }
  }

  void ReadIdentity(JsonView json) {
    const std::string type = Required(json, "type");
    if (type == "external_account") return ReadExternalAccount(json);
    file_.token_url = Url(json, "token_uri", "https://oauth2.googleapis.com/token");
    if (type == "service_account") {
      const ServiceAccountKey key = {Required(json, "client_email"), json["private_key_id"].Text(),
                                     Secret(json, "private_key")};
      if (!key.private_key.empty() && !cloud::SignRsaSha256(key.private_key, "").ok()) {
        mistakes_.emplace_back("private_key is not an unencrypted RSA key in PEM");
      }
      file_.identity = key;
    } else if (type == "authorized_user") {
      file_.identity = AuthorizedUser{Required(json, "client_id"), Secret(json, "client_secret"),
                                      Secret(json, "refresh_token")};
    } else if (!type.empty()) {
      mistakes_.push_back(absl::StrCat("the type ", QuotedExcerpt(type), " is not implemented"));
    }
  }

  void ReadExternalAccount(JsonView json) {
    file_.token_url = Url(json, "token_url", "https://sts." + file_.universe + "/v1/token");
    Refuse(json, "client_secret", "client authentication");
    Refuse(json, "workforce_pool_user_project", "workforce identity federation");
    const JsonView source = json["credential_source"];
    const size_t before = mistakes_.size();
    Refuse(source, "environment_id", "the AWS credential source");
    Refuse(source, "executable", "the executable credential source");
    Refuse(source, "certificate", "the certificate credential source");
    if (mistakes_.size() > before) return;

    ExternalAccount account = {.audience = Required(json, "audience"),
                               .subject_token_type = Required(json, "subject_token_type"),
                               .file = source["file"].Text()};
    if (source["url"].exists()) {
      account.url = Url(source, "url");
    } else if (account.file.empty()) {
      mistakes_.emplace_back("credential_source needs a file or a url");
    }
    for (const auto& [name, value] : source["headers"].TextMap()) {
      RegisterSecret(value);
      account.headers.emplace_back(name, value);
    }
    if (const std::string format = source["format"]["type"].Text(); format == "json") {
      account.json_field = Required(source["format"], "subject_token_field_name");
    } else if (!format.empty() && format != "text") {
      mistakes_.emplace_back("format.type must be text or json");
    }
    file_.identity = std::move(account);
    if (!json["service_account_impersonation_url"].Text().empty()) ReadImpersonation(json);
  }

  void ReadImpersonation(JsonView json) {
    const JsonView lifetime = json["service_account_impersonation"]["token_lifetime_seconds"];
    file_.impersonations.push_back({Url(json, "service_account_impersonation_url"),
                                    json["delegates"].Texts(), lifetime.Integer().value_or(3600)});
  }

  KeyFile file_;
  std::vector<std::string> mistakes_;
};

}  // namespace

absl::StatusOr<KeyFile> ReadKeyFile(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadConfigFile(path));
  const absl::StatusOr<cloud::Json> json = cloud::ParseJson(text);
  absl::StatusOr<KeyFile> file =
      json.ok() ? KeyFileReader().Read(JsonView(*json)) : absl::StatusOr<KeyFile>(json.status());
  if (!file.ok()) return Annotate(file.status(), path);
  return file;
}

}  // namespace hawser::gcp
