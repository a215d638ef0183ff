#include "host/kube/client/exec_plugin.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <map>
#include <optional>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "host/kube/config/secrets.h"
#include "host/kube/wire/json.h"

namespace hawser::kube {
namespace {

constexpr size_t kMaxPluginOutput = size_t{1} << 20;
constexpr absl::Duration kPluginPollPeriod = absl::Milliseconds(10);

std::vector<std::string> PluginEnvironment(const ExecConfig& config) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.insert(absl::StrSplit(*entry, absl::MaxSplits('=', 1)));
  }
  for (const auto& [name, value] : config.env) variables[name] = value;
  variables["KUBERNETES_EXEC_INFO"] = config.info;
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

// A child process that leads a group of its own.
class PluginProcess {
 public:
  PluginProcess() = default;
  PluginProcess(const PluginProcess&) = delete;
  PluginProcess& operator=(const PluginProcess&) = delete;
  ~PluginProcess() {
    if (pid_ > 0) {
      kill(-pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    if (pipe_ >= 0) close(pipe_);
  }

  // Returns an errno value.
  int Start(const ExecConfig& config) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
    pipe_ = ends[0];
    fcntl(pipe_, F_SETFL, O_NONBLOCK);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    std::vector<std::string> arguments = config.args;
    arguments.insert(arguments.begin(), config.command);
    std::vector<std::string> environment = PluginEnvironment(config);
    const int error =
        posix_spawnp(&pid_, config.command.c_str(), &files, &attributes,
                     NullTerminated(arguments).data(), NullTerminated(environment).data());
    if (error != 0) pid_ = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[1]);
    return error;
  }

  // Reads what is there, and returns the verdict once there is one.
  std::optional<absl::Status> Poll() {
    int status = 0;
    const bool ended = waitpid(pid_, &status, WNOHANG) != 0;
    if (ended) pid_ = 0;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(pipe_, buffer.data(), buffer.size())) > 0;) {
      output_.append(buffer.data(), size);
      if (output_.size() > kMaxPluginOutput) return absl::UnknownError("printed more than 1 MiB");
    }
    if (!ended) return std::nullopt;
    if (status == 0) return absl::OkStatus();
    return absl::UnknownError(WIFEXITED(status)
                                  ? absl::StrCat("exited with code ", WEXITSTATUS(status))
                                  : absl::StrCat("was ended by signal ", WTERMSIG(status)));
  }

  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  pid_t pid_ = 0;
  int pipe_ = -1;
  std::string output_;
};

absl::StatusOr<ExecCredential> ParseCredential(const std::string& output,
                                               const std::string& api_version) {
  const absl::StatusOr<nlohmann::json> object = wire::ParseObject(output);
  if (!object.ok() || wire::TextAt(*object, {"kind"}) != "ExecCredential" ||
      wire::TextAt(*object, {"apiVersion"}) != api_version) {
    return absl::UnknownError(absl::StrCat("did not print an ExecCredential of ", api_version));
  }
  const nlohmann::json& status = wire::At(*object, {"status"});
  ExecCredential credential{.token = wire::TextAt(status, {"token"}),
                            .certificate_pem = wire::TextAt(status, {"clientCertificateData"}),
                            .key_pem = wire::TextAt(status, {"clientKeyData"})};
  if (!credential.certificate_pem.empty() || !credential.key_pem.empty()) {
    HAWSER_RETURN_IF_ERROR(CheckKeyPair(credential.certificate_pem, credential.key_pem));
  } else if (credential.token.empty()) {
    return absl::UnknownError("gave neither a token nor a certificate");
  }
  if (!credential.token.empty()) {
    HAWSER_ASSIGN_OR_RETURN(credential.token, CleanToken(credential.token));
  }
  const std::string expires = wire::TextAt(status, {"expirationTimestamp"});
  if (!expires.empty() &&
      !absl::ParseTime(absl::RFC3339_full, expires, &credential.expires, nullptr)) {
    return absl::UnknownError("gave an expirationTimestamp that is not an RFC 3339 time");
  }
  return credential;
}

}  // namespace

Task<absl::StatusOr<ExecCredential>> RunExecPlugin(Executor& executor, ExecConfig config) {
  const std::string name = absl::StrCat("credential plugin ", config.command);
  PluginProcess process;
  if (const int error = process.Start(config); error != 0) {
    std::string message = absl::StrCat(name, ": ", std::generic_category().message(error));
    if (error == ENOENT && !config.install_hint.empty()) {
      absl::StrAppend(&message, ". ", config.install_hint);
    }
    co_return absl::UnknownError(message);
  }
  const absl::Time deadline = executor.Now() + config.timeout;
  std::optional<absl::Status> verdict;
  while (!verdict) {
    co_await Sleep(executor, kPluginPollPeriod);
    verdict = process.Poll();
    if (!verdict && executor.Now() >= deadline) {
      verdict = absl::DeadlineExceededError(
          absl::StrCat("did not finish in ", absl::FormatDuration(config.timeout)));
    }
  }
  HAWSER_CO_RETURN_IF_ERROR(Annotate(*verdict, name));
  absl::StatusOr<ExecCredential> credential = ParseCredential(process.output(), config.api_version);
  HAWSER_CO_RETURN_IF_ERROR(Annotate(credential.status(), name));
  co_return credential;
}

}  // namespace hawser::kube
