#include "host/kube/config/kubeconfig.h"

#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"

#include "hawser/base/json_size.h"
#include "hawser/base/log.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/yaml.h"
#include "hawser/http/proxy.h"
#include "hawser/http/url.h"
#include "host/kube/config/secrets.h"
#include "host/kube/config/section.h"

namespace hawser::kube {
namespace {

using nlohmann::json;

// The `member` of the entry in `list` that `from` names under `key`.
Section Follow(const Section& root, absl::string_view list, absl::string_view member,
               const Section& from, absl::string_view key) {
  const std::string wanted = from.Text(key);
  std::optional<Section> found;
  std::vector<std::string> names;
  for (const Section& entry : root.Maps(list)) {
    names.push_back(Quoted(entry.Text("name")));
    if (entry.Text("name") != wanted) continue;
    if (found) entry.Fail("name", absl::StrCat(list, " has ", Quoted(wanted), " twice"));
    found = entry.Map(member);
  }
  if (found) return *found;
  if (!wanted.empty()) {
    from.Fail(key, absl::StrCat(Quoted(wanted), " is not in ", list, ", which has ",
                                names.empty() ? "no entry" : absl::StrJoin(names, ", ")));
  }
  return root.Map("");
}

// An item that is given as KEY, a path, or as KEY-data. Returns its content and the path.
std::pair<std::string, std::string> ReadItem(const Section& section, const std::string& key) {
  const std::string path = section.Path(key);
  const std::string data = section.Base64(key + "-data");
  if (path.empty()) return {data, ""};
  if (!data.empty()) section.Fail(key, absl::StrCat("cannot be set together with ", key, "-data"));
  const absl::StatusOr<std::string> text = ReadSecretFile(path);
  section.Check(key, text.status());
  if (text.ok() && text->empty()) section.Fail(key, absl::StrCat(path, " is empty"));
  return {text.value_or(""), path};
}

void ReadCluster(const Section& cluster, Config& config) {
  http::TlsOptions& tls = config.tls;
  std::tie(tls.ca_pem, tls.ca_file) = ReadItem(cluster, "certificate-authority");
  tls.insecure = cluster.Flag("insecure-skip-tls-verify");
  if (!tls.ca_pem.empty()) {
    cluster.Check(tls.ca_file.empty() ? "certificate-authority-data" : "certificate-authority",
                  CheckCertificate(tls.ca_pem));
    if (tls.insecure) {
      cluster.Fail("insecure-skip-tls-verify", "cannot be true when an authority is given");
    }
  }
  tls.server_name = cluster.Text("tls-server-name");
  if (!tls.server_name.empty() && !http::IsHost(tls.server_name)) {
    cluster.Fail("tls-server-name", "is not a host's name");
  }
  if (std::string proxy = cluster.Text("proxy-url"); !proxy.empty()) {
    cluster.Check("proxy-url", http::ParseProxyUrl(proxy).status());
    config.proxy = {.mode = http::ProxyOptions::Mode::kExplicit, .url = std::move(proxy)};
  }
}

void ReadClientCertificate(const Section& user, http::TlsOptions& tls) {
  std::tie(tls.certificate_pem, tls.certificate_file) = ReadItem(user, "client-certificate");
  std::tie(tls.key_pem, tls.key_file) = ReadItem(user, "client-key");
  if (tls.certificate_pem.empty()) return;
  const char* key = tls.certificate_file.empty() ? "client-certificate-data" : "client-certificate";
  if (tls.key_pem.empty()) user.Fail(key, "needs client-key or client-key-data");
  user.Check(key, CheckCertificate(tls.certificate_pem));
  user.Check(tls.key_file.empty() ? "client-key-data" : "client-key",
             CheckKeyPair(tls.certificate_pem, tls.key_pem));
}

void ReadToken(const Section& user, Config& config) {
  if (const std::string text = user.Text("token"); !text.empty()) {
    const absl::StatusOr<std::string> token = CleanToken(text);
    user.Check("token", token.status());
    config.token = token.value_or("");
  }
  config.token_file = user.Path("tokenFile");
  if (!config.token_file.empty()) {
    const absl::StatusOr<std::string> token = ReadTokenFile(config.token_file);
    if (config.token.empty()) user.Check("tokenFile", token.status());
    config.token = token.value_or(config.token);
  }
  config.username = user.Text("username");
  config.password = user.Text("password");
  RegisterSecret(config.password);
  if (!config.password.empty()) {  // As the server gets it.
    RegisterSecret(absl::Base64Escape(absl::StrCat(config.username, ":", config.password)));
  }
  if (!config.token.empty() && !(config.username.empty() && config.password.empty())) {
    user.Fail("username", "cannot be set together with a token");
  }
}

void ReadImpersonation(const Section& user, http::Headers& headers) {
  const auto add = [&](absl::string_view key, const std::string& name, const std::string& value) {
    if (value.empty()) return;
    if (user.Text("as").empty()) user.Fail(key, "needs \"as\", the user to impersonate");
    if (std::any_of(value.begin(), value.end(), absl::ascii_iscntrl)) {
      user.Fail(key, "holds a control character");
    }
    headers.emplace_back("Impersonate-" + name, value);
  };
  add("as", "User", user.Text("as"));
  add("as-uid", "Uid", user.Text("as-uid"));
  for (const std::string& group : user.Texts("as-groups")) add("as-groups", "Group", group);
  const Section extra = user.Map("as-user-extra");
  for (const std::string& key : extra.Keys()) {
    for (const std::string& value : extra.Texts(key)) {
      add("as-user-extra", "Extra-" + http::Escape(key), value);
    }
  }
}

// The tree does not say which scalars were quoted, so what reads as a JSON number or bool is one.
json ToJson(const YamlNode& node) {  // NOLINT(misc-no-recursion): ParseYaml limits the depth.
  if (node.kind == YamlNode::Kind::kNull) return nullptr;
  if (node.kind == YamlNode::Kind::kScalar) {
    if (!MeasureJson(node.text).ok()) return node.text;
    json value = json::parse(node.text, nullptr, false);
    return value.is_number() || value.is_boolean() ? value : json(node.text);
  }
  json value = node.kind == YamlNode::Kind::kList ? json::array() : json::object();
  for (const YamlNode& item : node.items) {
    (value.is_array() ? value.emplace_back() : value[item.key]) = ToJson(item);
  }
  return value;
}

json ClusterInfo(const Section& cluster, const Config& config) {
  json info = {{"server", config.server}};
  if (!config.tls.server_name.empty()) info["tls-server-name"] = config.tls.server_name;
  if (config.tls.insecure) info["insecure-skip-tls-verify"] = true;
  if (!config.tls.ca_pem.empty()) {
    info["certificate-authority-data"] = absl::Base64Escape(config.tls.ca_pem);
  }
  if (!config.proxy.url.empty()) info["proxy-url"] = config.proxy.url;
  if (cluster.Flag("disable-compression")) info["disable-compression"] = true;
  for (const Section& entry : cluster.Maps("extensions")) {
    const YamlNode* extension = entry.Find("extension");
    if (extension != nullptr && entry.Text("name") == "client.authentication.k8s.io/exec") {
      info["config"] = ToJson(*extension);
    }
  }
  return info;
}

ExecConfig ReadExec(const Section& exec, const Section& cluster, const Config& config) {
  ExecConfig read{.api_version = exec.Text("apiVersion"),
                  .command = exec.Text("command"),
                  .args = exec.Texts("args"),
                  .install_hint = exec.Text("installHint")};
  if (read.command.empty()) exec.Fail("command", "is required");
  if (absl::StrContains(read.command, '/')) read.command = exec.Path("command");
  const bool v1 = read.api_version == "client.authentication.k8s.io/v1";
  if (!v1 && read.api_version != "client.authentication.k8s.io/v1beta1") {
    exec.Fail("apiVersion", "must be client.authentication.k8s.io/v1 or v1beta1");
  }
  const std::string mode = absl::AsciiStrToLower(exec.Text("interactiveMode"));
  if (mode != "never" && mode != "ifavailable" && (v1 || !mode.empty())) {
    exec.Fail("interactiveMode", "must be Never or IfAvailable, since there is no terminal");
  }
  for (const Section& variable : exec.Maps("env")) {
    const std::string name = variable.Text("name");
    if (name.empty() || absl::StrContains(name, '=')) variable.Fail("name", "is not a variable's");
    read.env.emplace_back(name, variable.Text("value"));
  }
  json info = {{"kind", "ExecCredential"}, {"apiVersion", read.api_version}};
  info["spec"]["interactive"] = false;
  if (exec.Flag("provideClusterInfo")) info["spec"]["cluster"] = ClusterInfo(cluster, config);
  read.info = info.dump(-1, ' ', false, json::error_handler_t::replace);
  return read;
}

void ReadServer(const Section& cluster, const std::string& master, Config& config) {
  const std::string text = master.empty() ? cluster.Text("server") : master;
  if (text.empty()) cluster.Fail("server", "is not set for the current context's cluster");
  const http::TlsOptions& tls = config.tls;
  const absl::StatusOr<std::string> server =
      ParseServer(text, !tls.ca_pem.empty() || !tls.certificate_pem.empty() || tls.insecure);
  cluster.Check("server", server.status());
  config.server = server.value_or("");
}

}  // namespace

absl::StatusOr<std::string> ParseServer(absl::string_view text, bool secure) {
  text = absl::StripAsciiWhitespace(text);
  const absl::string_view scheme = secure ? "https://" : "http://";
  HAWSER_ASSIGN_OR_RETURN(http::Url url, http::Url::Parse(absl::StrCat(
                                             absl::StrContains(text, "://") ? "" : scheme, text)));
  if ((url.scheme != "https" && url.scheme != "http") || !url.userinfo.empty() ||
      !url.query.empty()) {
    return absl::InvalidArgumentError("must have the form https://HOST[:PORT][/PATH]");
  }
  while (absl::EndsWith(url.path, "/")) url.path.pop_back();
  return url.ToString();
}

absl::StatusOr<Config> ParseKubeconfig(absl::string_view text, const std::filesystem::path& folder,
                                       const std::string& master) {
  HAWSER_ASSIGN_OR_RETURN(const YamlNode document, ParseYaml(text));
  if (document.kind == YamlNode::Kind::kNull) return absl::InvalidArgumentError("is empty");
  if (document.kind != YamlNode::Kind::kMap) {
    return absl::InvalidArgumentError("is not a kubeconfig: it has no clusters, users or contexts");
  }
  absl::Status fault;
  const Section root(&document, folder, fault);
  if (const std::string kind = root.Text("kind");
      !kind.empty() && !absl::EqualsIgnoreCase(kind, "Config")) {
    root.Fail("kind", absl::StrCat("is ", Quoted(kind), ", and a kubeconfig's is Config"));
  }
  if (root.Text("current-context").empty()) {
    fault.Update(absl::InvalidArgumentError("current-context is not set"));
  }
  const Section context = Follow(root, "contexts", "context", root, "current-context");
  const Section cluster = Follow(root, "clusters", "cluster", context, "cluster");
  const Section user = Follow(root, "users", "user", context, "user");

  Config config;
  ReadCluster(cluster, config);
  ReadClientCertificate(user, config.tls);
  ReadServer(cluster, master, config);
  ReadToken(user, config);
  ReadImpersonation(user, config.impersonation);
  if (user.Find("auth-provider") != nullptr) {
    user.Fail("auth-provider", "is not supported; use exec, tokenFile or a client certificate");
  }
  if (user.Find("exec") != nullptr) config.exec = ReadExec(user.Map("exec"), cluster, config);
  HAWSER_RETURN_IF_ERROR(fault);

  // As in client-go, credentials that are written out win over a plugin.
  const bool written =
      !config.token.empty() || !config.username.empty() || !config.tls.certificate_pem.empty();
  if (written) config.exec.reset();
  if (absl::StartsWith(config.server, "https://")) return config;
  if (written || config.exec) {
    LogWarning("Credentials are not sent to an http:// server", {{"server", config.server}});
  }
  Config anonymous = config.Anonymous();
  anonymous.impersonation = config.impersonation;
  return anonymous;
}

}  // namespace hawser::kube
