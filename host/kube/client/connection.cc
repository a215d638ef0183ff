#include "host/kube/client/connection.h"

#include <utility>

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/http/url.h"
#include "host/kube/client/exec_plugin.h"
#include "host/kube/config/secrets.h"

namespace hawser::kube {
namespace {

constexpr absl::Duration kCertificateFilePeriod = absl::Seconds(10);

absl::Status ReloadAuthority(http::TlsOptions& tls) {
  if (tls.ca_file.empty()) return absl::OkStatus();
  HAWSER_ASSIGN_OR_RETURN(std::string pem, ReadSecretFile(tls.ca_file));
  if (pem != tls.ca_pem) HAWSER_RETURN_IF_ERROR(Annotate(CheckCertificate(pem), tls.ca_file));
  tls.ca_pem = std::move(pem);
  return absl::OkStatus();
}

// The two files are not replaced in one step, so they are taken only as a matching pair.
absl::Status ReloadKeyPair(http::TlsOptions& tls) {
  std::string certificate = tls.certificate_pem;
  std::string key = tls.key_pem;
  if (!tls.certificate_file.empty()) {
    HAWSER_ASSIGN_OR_RETURN(certificate, ReadSecretFile(tls.certificate_file));
  }
  if (!tls.key_file.empty()) {
    HAWSER_ASSIGN_OR_RETURN(key, ReadSecretFile(tls.key_file));
  }
  if (certificate == tls.certificate_pem && key == tls.key_pem) return absl::OkStatus();
  HAWSER_RETURN_IF_ERROR(Annotate(CheckKeyPair(certificate, key), tls.certificate_file));
  tls.certificate_pem = std::move(certificate);
  tls.key_pem = std::move(key);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const Config& config,
                                                             Executor& executor) {
  HAWSER_ASSIGN_OR_RETURN(auto client,
                          http::Client::Create({.tls = config.tls, .proxy = config.proxy}));
  return std::make_unique<Connection>(config, executor, std::move(client));
}

Connection::Connection(Config config, Executor& executor, std::unique_ptr<http::Client> client)
    : config_(std::move(config)),
      executor_(executor),
      host_(http::Url::Parse(config_.server).value_or(http::Url()).authority()),
      client_(std::move(client)),
      read_files_at_(absl::InfinitePast()) {
  if (config_.exec) {
    credentials_ = std::make_unique<IssuedCredentials>(
        executor, [this, exec = *config_.exec] { return RunPlugin(exec); });
  } else {
    credentials_ = WrittenCredentials(config_, executor);
  }
}

http::Transport& Connection::transport() {
  if (executor_.Now() >= read_files_at_) FollowFiles();
  return *client_;
}

void Connection::FollowFiles() {
  read_files_at_ = executor_.Now() + kCertificateFilePeriod;
  http::TlsOptions tls = config_.tls;
  absl::Status fault = ReloadAuthority(tls);
  fault.Update(ReloadKeyPair(tls));
  if (std::exchange(files_fault_, fault) != fault && !fault.ok()) {
    LogWarning("Keeping the last good Kubernetes certificates", {{"err", fault.message()}});
  }
  UseTls(tls);
}

void Connection::UseTls(const http::TlsOptions& tls) {
  if (std::exchange(config_.tls, tls) != tls) client_->SetTls(tls);
}

Task<absl::StatusOr<IssuedCredentials::Issue>> Connection::RunPlugin(ExecConfig exec) {
  const absl::StatusOr<ExecCredential> credential =
      co_await RunExecPlugin(executor_, std::move(exec));
  if (!credential.ok()) co_return credential.status();
  http::TlsOptions tls = config_.tls;
  tls.certificate_pem = credential->certificate_pem;
  tls.key_pem = credential->key_pem;
  UseTls(tls);
  co_return IssuedCredentials::Issue{
      .authorization = credential->token.empty() ? "" : "Bearer " + credential->token,
      .life = credential->expires - executor_.WallNow()};
}

}  // namespace hawser::kube
