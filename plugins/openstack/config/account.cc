#include "plugins/openstack/config/account.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/yaml.h"
#include "hawser/http/url.h"

namespace hawser::openstack {
namespace {

using cloud::Json;
using cloud::StringMap;
using cloud::ValueOf;

struct CloudsKey {
  const char* key;
  const char* yaml;
  bool under_auth = true;
  bool secret = false;
};

constexpr CloudsKey kCloudsKeys[] = {
    {"auth-url", "auth_url"},
    {"user-id", "user_id"},
    {"username", "username"},
    {"password", "password", true, true},
    {"tenant-id", "project_id"},
    {"tenant-name", "project_name"},
    {"domain-id", "domain_id"},
    {"domain-name", "domain_name"},
    {"tenant-domain-id", "project_domain_id"},
    {"tenant-domain-name", "project_domain_name"},
    {"user-domain-id", "user_domain_id"},
    {"user-domain-name", "user_domain_name"},
    {"trust-id", "trust_id"},
    {"application-credential-id", "application_credential_id"},
    {"application-credential-name", "application_credential_name"},
    {"application-credential-secret", "application_credential_secret", true, true},
    {"token", "token", true, true},
    {"region", "region_name", false},
    {"os-endpoint-type", "endpoint_type", false},
    {"os-endpoint-type", "interface", false},
    {"ca-file", "cacert", false},
    {"cert-file", "cert", false},
    {"key-file", "key", false},
};

// Empty if there is none.
std::string SearchFor(const char* name, const cloud::Environment& environment,
                      const std::filesystem::path& first) {
  const std::filesystem::path home = environment.Get("HOME");
  for (const std::filesystem::path& folder :
       {first, home / ".config/openstack", std::filesystem::path("/etc/openstack")}) {
    std::error_code ignored;
    if (std::filesystem::exists(folder / name, ignored)) return folder / name;
  }
  return "";
}

absl::StatusOr<YamlNode> ReadClouds(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadConfigFile(path));
  const absl::StatusOr<YamlNode> root = ParseYaml(text);
  if (!root.ok()) return Annotate(root.status(), path);
  const YamlNode* clouds = root->Find("clouds");
  return clouds == nullptr ? YamlNode() : *clouds;
}

// Two entries may differ in letter case alone.
const YamlNode* EntryNamed(const YamlNode& clouds, const std::string& name) {
  for (const YamlNode& entry : clouds.items) {
    if (entry.key == name) return &entry;
  }
  return clouds.Find(name);
}

absl::Status FillFrom(const YamlNode& entry, StringMap& keys) {
  for (const CloudsKey& row : kCloudsKeys) {
    const YamlNode* parent = row.under_auth ? entry.Find("auth") : &entry;
    const YamlNode* node = parent == nullptr ? nullptr : parent->Find(row.yaml);
    if (node == nullptr) continue;
    HAWSER_ASSIGN_OR_RETURN(const std::string value, node->AsString());
    if (row.secret) RegisterSecret(value);
    if (!value.empty()) keys.emplace(row.key, row.secret ? node->text : value);
  }
  return absl::OkStatus();
}

// Returns the files that it read.
absl::StatusOr<std::vector<std::string>> FillFromClouds(const cloud::Environment& environment,
                                                        StringMap& keys) {
  std::string path = ValueOf(keys, "clouds-file");
  if (path.empty()) path = environment.Get("OS_CLIENT_CONFIG_FILE");
  if (path.empty()) path = SearchFor("clouds.yaml", environment, ".");
  if (path.empty()) {
    return absl::InvalidArgumentError(
        "use-clouds is set, but no clouds.yaml is found: set clouds-file");
  }
  HAWSER_ASSIGN_OR_RETURN(const YamlNode clouds, ReadClouds(path));
  std::string name = keys.contains("cloud") ? keys["cloud"] : environment.Get("OS_CLOUD");
  if (name.empty() && clouds.items.size() == 1) name = clouds.items.front().key;
  const YamlNode* entry = EntryNamed(clouds, name);
  if (entry == nullptr) {
    std::vector<std::string> names;
    for (const YamlNode& each : clouds.items) names.push_back(QuotedExcerpt(each.key));
    return absl::InvalidArgumentError(absl::StrCat("cloud: ", QuotedExcerpt(name),
                                                   " is not among the clouds of ", path, ": ",
                                                   names.empty() ? "none" : cloud::Listed(names)));
  }

  std::vector<std::string> files = {path};
  const std::string secure =
      SearchFor("secure.yaml", environment, std::filesystem::path(path).parent_path());
  if (!secure.empty()) {
    files.push_back(secure);
    HAWSER_ASSIGN_OR_RETURN(const YamlNode secrets, ReadClouds(secure));
    if (const YamlNode* over = EntryNamed(secrets, name)) {
      HAWSER_RETURN_IF_ERROR(Annotate(FillFrom(*over, keys), secure));
    }
  }
  HAWSER_RETURN_IF_ERROR(Annotate(FillFrom(*entry, keys), path));
  return files;
}

// Makes an Account of the merged keys, and collects what is wrong with them.
class AccountBuilder {
 public:
  explicit AccountBuilder(StringMap keys) : keys_(std::move(keys)) {}

  absl::StatusOr<Account> Build() {
    Account account = {.auth_url = std::string(absl::StripSuffix(Get("auth-url"), "/")),
                       .region = Get("region")};
    const absl::StatusOr<http::Url> url = http::Url::Parse(account.auth_url);
    if (!url.ok() || !absl::StartsWith(url->scheme, "http") || !url->userinfo.empty() ||
        !url->query.empty()) {
      mistakes_.emplace_back("auth-url must be set to Keystone's URL, as in https://HOST:5000/v3");
    }
    SetInterface(account);
    SetTls(account.tls);
    SetLogin(account);
    if (!mistakes_.empty()) return absl::InvalidArgumentError(absl::StrJoin(mistakes_, "; "));
    return account;
  }

 private:
  [[nodiscard]] std::string Get(const std::string& key) const { return ValueOf(keys_, key); }
  [[nodiscard]] bool Has(const std::string& key) const { return keys_.contains(key); }

  void SetInterface(Account& account) {
    const std::string type = absl::AsciiStrToLower(Get("os-endpoint-type"));
    account.interface = type.empty() ? "public" : std::string(absl::StripSuffix(type, "url"));
    if (!cloud::StringSet{"public", "internal", "admin"}.contains(account.interface)) {
      mistakes_.push_back(absl::StrCat("os-endpoint-type: ", QuotedExcerpt(type),
                                       " must be one of: public, internal, admin"));
    }
  }

  void SetTls(http::TlsOptions& tls) {
    tls = {.ca_file = Get("ca-file"),
           .certificate_file = Get("cert-file"),
           .key_file = Get("key-file"),
           .insecure = Get("tls-insecure") == "true"};
    if (Has("cert-file") != Has("key-file")) {
      mistakes_.emplace_back("cert-file and key-file must be set together");
    }
    for (const char* key : {"ca-file", "cert-file", "key-file"}) {
      if (!Has(key)) continue;
      const absl::StatusOr<std::string> pem = ReadFile(Get(key));
      if (!pem.ok()) {
        mistakes_.push_back(absl::StrCat(key, ": ", pem.status().message()));
      } else if (!absl::StrContains(*pem, "-----BEGIN ")) {
        mistakes_.push_back(absl::StrCat(key, ": ", QuotedExcerpt(Get(key)), " is not a PEM file"));
      }
    }
  }

  // A user or a project, as Keystone takes one. Null if neither key is set.
  Json Reference(const std::string& kind, const std::string& name_key) {
    if (Has(kind + "-id")) return {{"id", Get(kind + "-id")}};
    if (!Has(name_key)) return nullptr;
    for (const std::string& prefix : {kind + "-domain-", std::string("domain-")}) {
      for (const char* field : {"id", "name"}) {
        if (!Has(prefix + field)) continue;
        return {{"name", Get(name_key)}, {"domain", {{field, Get(prefix + field)}}}};
      }
    }
    mistakes_.push_back(absl::StrCat(name_key, " needs domain-name, domain-id, ", kind,
                                     "-domain-name or ", kind, "-domain-id"));
    return nullptr;
  }

  Json User(const char* needed_by) {
    if (Has("user-id") == Has("username")) {
      mistakes_.push_back(absl::StrCat(needed_by, " needs either user-id or username"));
    }
    return Reference("user", "username");
  }

  Json Scope() {
    if (Has("trust-id")) return {{"OS-TRUST:trust", {{"id", Get("trust-id")}}}};
    const Json project = Reference("tenant", "tenant-name");
    return project.is_null() ? Json() : Json{{"project", project}};
  }

  void SetLogin(Account& account) {
    if (Has("trust-id") && Has("trustee-id")) {
      keys_["user-id"] = Get("trustee-id");
      keys_.erase("username");
    }
    if (Has("trust-id") && Has("trustee-password")) keys_["password"] = Get("trustee-password");

    std::string method;
    Json proof;
    Json scope;
    if (Has("password")) {
      method = "password";
      account.method = Has("trust-id") ? "a trust" : "a password";
      proof["user"] = User("a password");
      proof["user"]["password"] = Get("password");
      scope = Scope();
    } else if (Has("token")) {
      method = "token";
      account.method = "a token, which cannot be renewed";
      proof["id"] = account.token = Get("token");
      scope = Scope();
      if (scope.is_null()) return;
    } else if (Has("application-credential-secret")) {
      // It is bound to its project, and Keystone refuses a scope.
      method = "application_credential";
      account.method = "an application credential";
      proof["secret"] = Get("application-credential-secret");
      if (Has("application-credential-id")) {
        proof["id"] = Get("application-credential-id");
      } else if (Has("application-credential-name")) {
        proof["name"] = Get("application-credential-name");
        proof["user"] = User("application-credential-name");
      } else {
        mistakes_.emplace_back("application-credential-secret needs application-credential-id");
      }
    } else {
      mistakes_.emplace_back(
          "one of password, token and application-credential-secret must be set");
    }
    account.login["auth"]["identity"] = {{"methods", Json::array({method})}, {method, proof}};
    if (!scope.is_null()) account.login["auth"]["scope"] = scope;
  }

  StringMap keys_;
  std::vector<std::string> mistakes_;
};

}  // namespace

absl::StatusOr<Account> ReadAccount(const AccountSource& source) {
  StringMap keys = source.keys;
  std::vector<std::string> files;
  if (source.use_clouds) {
    HAWSER_ASSIGN_OR_RETURN(files, FillFromClouds(source.environment, keys));
  }
  HAWSER_ASSIGN_OR_RETURN(Account account, AccountBuilder(std::move(keys)).Build());
  account.files = std::move(files);
  return account;
}

}  // namespace hawser::openstack
