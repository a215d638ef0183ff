// How hawserctl learns what to do, and where the cluster and the host are.
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"

#include "hawser/base/files.h"
#include "host/ctl/completion.h"
#include "host/ctl/host_pod.h"
#include "host/ctl/host_process.h"
#include "host/ctl/invocation.h"
#include "host/ctl/kubeconfig_search.h"
#include "test/support/status_matchers.h"

namespace hawser::host::ctl {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

TEST(InvocationTest, TheUsersFlagsOverrideTheHosts) {
  const auto read = ParseInvocation({"--cluster-name", "new", "plan", "-ojson"},
                                    {"--cloud-provider=x", "--cluster-name=old", "-v=4"});
  ASSERT_THAT(read, IsOk());
  EXPECT_EQ(read->command, "plan");
  EXPECT_TRUE(read->json && read->names_plugins());
  EXPECT_EQ(read->host.providers.cluster_name, "new");
  EXPECT_EQ(read->host.logging.verbosity, 0);
  EXPECT_FALSE(ParseInvocation({"status"})->names_plugins());
}

TEST(InvocationTest, MistakesAreNamed) {
  const std::pair<Words, std::string> cases[] = {
      {{"plna"}, "did you mean plan?"},
      {{"status", "--wach"}, "did you mean --watch?"},
      {{"plan", "--watch"}, "--watch is only for status"},
      {{"plan", "web.yaml"}, "unexpected argument"},
      {{"plan", "-o", "yaml"}, "must be text or json"},
      {{"plan", "--color=red"}, "must be auto, always or never"},
      {{"plan", "--cluster-cidr=10.0.0.0"}, "--cluster-cidr"},
  };
  for (const auto& [args, want] : cases) EXPECT_THAT(ParseInvocation(args), FailsWith(want));
}

TEST(InvocationTest, LocalFlagsDoNotGoToThePod) {
  EXPECT_EQ(
      PortableArguments({"--kubeconfig", "k", "plan", "-fweb.yaml", "-n", "ns", "--context=c",
                         "-o=json", "--cluster-name", "x", "--plugin-arg", "-f", "--exit-zero"}),
      (Words{"plan", "--cluster-name", "x", "--plugin-arg", "-f", "--exit-zero"}));
}

TEST(CompletionTest, Candidates) {
  const std::pair<Words, std::string> cases[] = {
      {{"d"}, "doctor\n:4\n"},
      {{"plan", "--cluster-n"}, "--cluster-name\n:4\n"},
      {{"plan", "--color=a"}, "--color=always\n--color=auto\n:4\n"},
      {{"plan", "--output", "=", "t"}, "text\n:4\n"},
      {{"plan", "-f", ""}, ":0\n"},
      {{"plan", "--kubeconfig=/e"}, ":0\n"},
      {{"completion", "z"}, "zsh\n:4\n"},
      {{"status", ""}, ":4\n"},
  };
  for (const auto& [words, want] : cases) EXPECT_EQ(Complete(words), want);
}

TEST(HostPodTest, ItsFlagsStartAfterTheProgram) {
  const HostPod pod = ReadHostPod(Json::parse(R"({"metadata": {"name": "p", "namespace": "n"},
      "spec": {"hostNetwork": true, "nodeName": "control-1", "containers": [{"name": "log", "image": "log"},
        {"name": "ccm", "image": "example.com/hawser:1", "command": ["/ccm", "--a"], "args": ["--b", "c"]}]}})"));
  EXPECT_EQ(pod.container, "ccm");
  EXPECT_EQ(pod.args, (Words{"--a", "--b", "c"}));
  EXPECT_EQ(pod.hostname, "control-1");
  EXPECT_EQ(pod.user, "system:serviceaccount:n:default");
}

struct FolderTest : testing::Test {
  FolderTest() { EXPECT_NE(mkdtemp(folder.data()), nullptr); }
  ~FolderTest() override { fs::remove_all(folder); }

  std::string Write(const std::string& name, const std::string& text) {
    const fs::path path = fs::path(folder) / name;
    fs::create_directories(path.parent_path());
    EXPECT_THAT(WriteFileAtomically(path, text), IsOk());
    return path;
  }
  void AddProcess(const std::string& pid, const std::string& program, const std::string& parent,
                  const Words& argv) {
    const std::string nul(1, '\0');
    Write(pid + "/cmdline", absl::StrJoin(argv, nul) + nul);
    Write(pid + "/status", absl::StrCat("Name:\tx\nPPid:\t", parent, "\n"));
    fs::create_symlink("/bin/" + program, fs::path(folder) / pid / "exe");
  }

  std::string folder = testing::TempDir() + "ctl-XXXXXX";
};

TEST_F(FolderTest, OnlyProcessOneIsTakenForTheHostUnasked) {
  AddProcess("1", "pause", "0", {"/pause"});
  AddProcess("7", "hawser", "0", {"/cloud-controller-manager", "--cloud-provider=x"});
  AddProcess("9", "hawser-x", "7", {"hawser-x", "--socket=/tmp/s"});
  EXPECT_FALSE(FindHostProcess("", folder)->has_value());
  EXPECT_THAT(FindHostProcess("9", folder), FailsWith("is not a hawser process"));
  const HostProcess host = FindHostProcess("any", folder)->value();
  EXPECT_EQ(host.args, Words{"--cloud-provider=x"});
  EXPECT_EQ(host.child_socket, "/tmp/s");

  fs::remove_all(fs::path(folder) / "1");
  AddProcess("1", "hawser", "0", {"hawser", "--plugin=y=s"});
  EXPECT_EQ(FindHostProcess("", folder)->value().args, Words{"--plugin=y=s"});
  EXPECT_THAT(FindHostProcess("any", folder), FailsWith("(1, 7)"));
}

TEST_F(FolderTest, KubeconfigsMergeAsInKubectl) {
  const std::string first = Write("first", R"(
contexts: [{name: a, context: {cluster: a, user: me}}, {name: b, context: {cluster: b, user: me}}]
clusters: [{name: a, cluster: {server: "https://first.invalid"}}])");
  const std::string second = Write("sub/second", R"(
current-context: a
clusters: [{name: a, cluster: {server: "https://ignored.invalid"}}, {name: b, cluster: {server: "https://b.invalid"}}]
users: [{name: me, user: {tokenFile: token}}])");
  Write("sub/token", "from-the-file");
  KubeconfigSearch search{.variable = absl::StrCat(folder, "/absent:", first, "::", second),
                          .home = folder};

  const auto merged = FindKubeconfig(search);
  ASSERT_THAT(merged, IsOk());
  EXPECT_EQ(merged->server, "https://first.invalid");
  EXPECT_EQ(merged->token, "from-the-file");
  search.context = "b";
  EXPECT_EQ(FindKubeconfig(search)->server, "https://b.invalid");
  search.context = "c";
  EXPECT_THAT(FindKubeconfig(search), FailsWith("\"c\" is not in contexts"));
  search.flag = folder + "/absent";
  EXPECT_THAT(FindKubeconfig(search), FailsWith("absent"));
}

}  // namespace
}  // namespace hawser::host::ctl
