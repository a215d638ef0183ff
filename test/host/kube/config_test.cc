#include "host/kube/config/config.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

#include "test/support/net/certificate.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::kube {
namespace {

using testing::ElementsAre;
using testing::Not;
using testing::Pair;

class ConfigTest : public testing::Test {
 protected:
  ConfigTest() {
    folder_.Write("ca.crt", pair_.certificate);
    folder_.Write("tls.key", pair_.key);
    folder_.Write("other.key", MakeCertificate("other").key);
    folder_.Write("token", " from-file\r\n");
    folder_.Write("empty", "");
  }

  static std::string Text(const std::string& cluster, const std::string& user) {
    return "current-context: b\n"
           "contexts: [{name: a, context: {cluster: x}}, {name: b, context: {cluster: c, user: "
           "u}}]\n"
           "clusters: [{name: c, cluster: {" +
           cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
  }
  absl::StatusOr<Config> Load(const std::string& text, const std::string& master = "") {
    return LoadConfig(folder_.Write("kubeconfig", text), master);
  }
  absl::StatusOr<Config> LoadUser(const std::string& user) { return Load(Text(server_, user)); }

  const std::string server_ = "server: 'https://api.test'";
  const TestCertificate pair_ = MakeCertificate("user");
  ScopedFolder folder_;
  ScopedLog log_;
};

TEST_F(ConfigTest, ReadsFilesBesideTheKubeconfig) {
  const auto config = Load(
      Text("server: 'api.test:6443/prefix/', certificate-authority: ca.crt, tls-server-name: k8s, "
           "proxy-url: 'socks5://p.test'",
           "client-certificate: ca.crt, client-key: ./tls.key, token: inline, tokenFile: token"));
  ASSERT_THAT(config, IsOk());
  EXPECT_EQ(config->server, "https://api.test:6443/prefix");
  EXPECT_EQ(config->tls.ca_file, folder_.path() + "/ca.crt");
  EXPECT_EQ(config->tls.key_pem, pair_.key);
  EXPECT_EQ(config->tls.server_name, "k8s");
  EXPECT_EQ(config->proxy.url, "socks5://p.test");
  EXPECT_EQ(config->token, "from-file");

  const Config anonymous = config->Anonymous();
  EXPECT_TRUE(anonymous.tls == (http::TlsOptions{.ca_pem = pair_.certificate,
                                                 .ca_file = config->tls.ca_file,
                                                 .server_name = "k8s"}));
  EXPECT_EQ(anonymous.token + anonymous.token_file, "");
}

TEST_F(ConfigTest, ReadsAFolderAndTextAsWindowsSavesIt) {
  const std::string text = Text("Server: ' HTTPS://API.test ', certificate-authority-data: " +
                                    absl::Base64Escape(pair_.certificate),
                                "Token: abc");
  ScopedFolder mounted;
  mounted.Write("config", "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}}));
  const auto config = LoadConfig(mounted.path());
  ASSERT_THAT(config, IsOk());
  EXPECT_EQ(config->server, "https://api.test");
  EXPECT_EQ(config->tls.ca_pem, pair_.certificate);
  EXPECT_EQ(config->token, "abc");
}

TEST_F(ConfigTest, MasterReplacesTheServerOrStandsAlone) {
  EXPECT_EQ(Load(Text(server_, "token: t"), "https://other.test")->server, "https://other.test");
  EXPECT_EQ(LoadConfig("", "127.0.0.1:8080")->server, "http://127.0.0.1:8080");
  EXPECT_THAT(Load("users: []", "https://other.test"), FailsWith("current-context is not set"));
  EXPECT_THAT(LoadConfig("", "ftp://a"), FailsWith("--master: "));
}

TEST_F(ConfigTest, SendsNoCredentialsInTheClear) {
  EXPECT_EQ(Load(Text("server: 'http://api.test'", "token: t"))->token, "");
  EXPECT_EQ(log_.Count("Credentials are not sent"), 1);
}

TEST_F(ConfigTest, ReadsImpersonation) {
  EXPECT_THAT(
      LoadUser("as: a, as-uid: 1, as-groups: [g, h], as-user-extra: {x/y: [z]}")->impersonation,
      ElementsAre(Pair("Impersonate-User", "a"), Pair("Impersonate-Uid", "1"),
                  Pair("Impersonate-Group", "g"), Pair("Impersonate-Group", "h"),
                  Pair("Impersonate-Extra-x%2Fy", "z")));
}

TEST_F(ConfigTest, ReadsAnExecPlugin) {
  const std::string exec =
      "exec: {apiVersion: client.authentication.k8s.io/v1, command: bin/p, args: [' a', 1], "
      "env: [{name: A, value: b}], interactiveMode: Never, provideClusterInfo: true}";
  const auto config = Load(Text(
      server_ + ", extensions: [{name: client.authentication.k8s.io/exec, extension: {n: [1, x]}}]",
      exec));
  ASSERT_THAT(config, IsOk());
  const ExecConfig read = config->exec.value_or(ExecConfig());
  EXPECT_EQ(read.command, folder_.path() + "/bin/p");
  EXPECT_THAT(read.args, ElementsAre(" a", "1"));
  EXPECT_THAT(read.env, ElementsAre(Pair("A", "b")));
  EXPECT_EQ(
      nlohmann::json::parse(read.info)["spec"].dump(),
      R"({"cluster":{"config":{"n":[1,"x"]},"server":"https://api.test"},"interactive":false})");
  EXPECT_FALSE(LoadUser("token: t, " + exec)->exec);
}

TEST_F(ConfigTest, NamesEachFaultOnOneLine) {
  const std::string v1 = "apiVersion: client.authentication.k8s.io/v1";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"just text", "is not a kubeconfig"},
      {"a: [", "line "},
      {"kind: Pod", "kind: is \"Pod\""},
      {"clusters: []", "current-context is not set"},
      {"current-context: \"z\\n\"\ncontexts: [{name: a}]", "is not in contexts, which has \"a\""},
      {"current-context: a\ncontexts: [{name: a}, {name: a}]", "has \"a\" twice"},
      {"current-context: a\ncontexts: {name: a}", "contexts: must be a list"},
      {Text("", ""), "server: is not set"},
      {Text("server: 'https://a:x'", ""), "line 3: server: the URL's port"},
      {Text("server: 'https://u:hunter2@a'", ""), "server: must have the form"},
      {Text("server: [a]", ""), "server"},
      {Text(server_ + ", insecure-skip-tls-verify: maybe", ""), "insecure-skip-tls-verify"},
      {Text(server_ + ", insecure-skip-tls-verify: true, certificate-authority: ca.crt", ""),
       "cannot be true"},
      {Text(server_ + ", certificate-authority: absent", ""), "/absent"},
      {Text(server_ + ", certificate-authority: empty", ""), "/empty is empty"},
      {Text(server_ + ", certificate-authority: token", ""), "holds no PEM certificate"},
      {Text(server_ + ", certificate-authority-data: '!'", ""), "is not base64"},
      {Text(server_ + ", certificate-authority: ca.crt, certificate-authority-data: YQ==", ""),
       "together with"},
      {Text(server_ + ", proxy-url: 'ftp://u:hunter2@p'", ""), "proxy-url: "},
      {Text(server_ + ", tls-server-name: a/b", ""), "tls-server-name: "},
      {Text(server_, "client-certificate: ca.crt"), "needs client-key"},
      {Text(server_, "client-certificate: ca.crt, client-key: other.key"),
       "client-key: the client key does"},
      {Text(server_, "token: \"hunter2\\nb\""), "line 4: token: "},
      {Text(server_, "client-certificate: token, client-key: tls.key"),
       "client-certificate: holds"},
      {Text(server_, "tokenFile: empty"), "the token is empty"},
      {Text(server_, "token: hunter2, username: u"), "together with a token"},
      {Text(server_, "as-groups: [g]"), "needs \"as\""},
      {Text(server_, "auth-provider: {name: oidc}"), "auth-provider: is not supported"},
      {Text(server_, "exec: {" + v1 + "}"), "command: is required"},
      {Text(server_, "exec: {command: p}"), "apiVersion: must be"},
      {Text(server_, "exec: {command: p, " + v1 + "}"), "interactiveMode: must be"},
  };
  for (const auto& [text, cause] : cases) {
    SCOPED_TRACE(text);
    const absl::Status error = Load(text).status();
    EXPECT_THAT(error, FailsWith(folder_.path() + "/kubeconfig: "));
    EXPECT_THAT(error, FailsWith(cause));
    EXPECT_THAT(error, Not(FailsWith("\n")));
    EXPECT_THAT(error, Not(FailsWith("hunter2")));
  }
}

TEST_F(ConfigTest, ReadsThePodsSettings) {
  const ScopedVariable outside("KUBERNETES_SERVICE_HOST", nullptr);
  EXPECT_TRUE(absl::IsNotFound(InClusterConfig(folder_.path()).status()));

  const ScopedVariable host("KUBERNETES_SERVICE_HOST", "fd00::1");
  const ScopedVariable port("KUBERNETES_SERVICE_PORT", "443");
  const ScopedVariable period("HTTP2_READ_IDLE_TIMEOUT_SECONDS", "3");
  const auto config = InClusterConfig(folder_.path());
  ASSERT_THAT(config, IsOk());
  EXPECT_EQ(config->server, "https://[fd00::1]:443");
  EXPECT_EQ(config->token, "from-file");
  EXPECT_EQ(config->tls.ca_pem, pair_.certificate);
  EXPECT_EQ(config->watch_period, absl::Seconds(3));

  folder_.Write("ca.crt", "nonsense");
  EXPECT_EQ(InClusterConfig(folder_.path())->tls.ca_pem, "");
  EXPECT_EQ(log_.Count("ca.crt: holds no PEM certificate"), 1);
  EXPECT_TRUE(absl::IsFailedPrecondition(InClusterConfig(folder_.path() + "/absent").status()));
}

}  // namespace
}  // namespace hawser::kube
