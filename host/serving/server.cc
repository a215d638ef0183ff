#include "host/serving/server.h"

#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "hawser/base/backoff.h"
#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "host/kube/client/blocking_client.h"
#include "host/kube/config/config.h"
#include "host/serving/access.h"
#include "host/serving/client_trust.h"
#include "host/serving/https_server.h"
#include "host/serving/listener.h"
#include "host/serving/routes.h"
#include "host/serving/tls.h"

namespace hawser::serving {
namespace {

constexpr absl::Duration kReloadPeriod = absl::Seconds(2);
constexpr absl::Duration kLookUpPeriod = absl::Seconds(30);

// Null if no file is named and this is no Pod.
absl::StatusOr<std::shared_ptr<kube::BlockingClient>> DelegateTo(absl::string_view flag,
                                                                 const std::string& kubeconfig) {
  const absl::StatusOr<kube::Config> config =
      kubeconfig.empty() ? kube::InClusterConfig() : kube::LoadConfig(kubeconfig);
  if (!config.ok() && kubeconfig.empty()) {
    // A static Pod has the variables of a Pod but no token, and its probes must still be served.
    if (!absl::IsNotFound(config.status())) {
      LogWarning("Cannot use the Pod's service account for the HTTPS endpoint",
                 {{"err", config.status().message()}});
    }
    return nullptr;
  }
  if (!config.ok()) return Annotate(config.status(), flag);
  auto client = kube::BlockingClient::Create(*config, "serving");
  if (!client.ok()) return Annotate(client.status(), flag);
  return std::shared_ptr<kube::BlockingClient>(*std::move(client));
}

class RunningServer final : public Server {
 public:
  ~RunningServer() override {
    if (tokens_ != nullptr) tokens_->Shutdown();
    if (permissions_ != nullptr) permissions_->Shutdown();
    upkeep_.Stop();
    if (upkeep_thread_.joinable()) upkeep_thread_.join();
  }

  absl::Status Run(const host::Options& options, Sources sources) {
    HAWSER_ASSIGN_OR_RETURN(tls_, Tls::Create(options.serving));
    HAWSER_RETURN_IF_ERROR(Delegate(options));
    HAWSER_ASSIGN_OR_RETURN(trust_, ClientTrust::Create(options.authentication, tokens_.get()));
    Access& access = access_.emplace(options, *trust_, tokens_.get(), permissions_.get());
    Routes& routes = routes_.emplace(options, std::move(sources), access);
    HAWSER_ASSIGN_OR_RETURN(const int listener, Listen(options.serving));
    HAWSER_ASSIGN_OR_RETURN(https_, HttpsServer::Start(listener, tls_->context(), routes));

    upkeep_.Post([this] { LookUp(/*failures=*/0); });
    upkeep_.Post([this] { Reload(); });
    upkeep_thread_ = std::thread([this] { upkeep_.Run(); });
    const IpAddress& address = options.serving.bind_address;
    LogInfo(absl::StrCat("Serving securely on ",
                         address.is_v4() ? address.ToString() : "[" + address.ToString() + "]", ":",
                         options.serving.port));
    return absl::OkStatus();
  }

 private:
  absl::Status Delegate(const host::Options& options) {
    const std::string& for_tokens = options.authentication.kubeconfig;
    const std::string& for_permissions = options.authorization.kubeconfig;
    HAWSER_ASSIGN_OR_RETURN(tokens_, DelegateTo("--authentication-kubeconfig", for_tokens));
    permissions_ = tokens_;
    if (for_permissions != for_tokens) {
      HAWSER_ASSIGN_OR_RETURN(permissions_,
                              DelegateTo("--authorization-kubeconfig", for_permissions));
    }
    if (tokens_ == nullptr) {
      LogWarning(
          "No --authentication-kubeconfig and no service account: tokens count as anonymous");
    }
    if (permissions_ == nullptr) {
      LogWarning(
          "No --authorization-kubeconfig and no service account: only system:masters and "
          "--authorization-always-allow-paths are served");
    }
    return absl::OkStatus();
  }

  void Reload() {
    tls_->Reload();
    trust_->ReloadFiles();
    upkeep_.PostAt(upkeep_.Now() + kReloadPeriod, [this] { Reload(); });
  }

  void LookUp(int failures) {
    const absl::Status status = trust_->LookUp();
    if (absl::IsCancelled(status)) return;
    if (!status.ok() && failures == 0) {
      LogWarning("Cannot read the cluster's client CAs; trying again",
                 {{"configMap", "kube-system/extension-apiserver-authentication"},
                  {"err", status.message()}});
    }
    failures = status.ok() ? 0 : failures + 1;
    const absl::Duration delay =
        status.ok() ? kLookUpPeriod : Backoff{absl::Seconds(1), kLookUpPeriod}.After(failures);
    upkeep_.PostAt(upkeep_.Now() + delay, [this, failures] { LookUp(failures); });
  }

  std::unique_ptr<Tls> tls_;
  std::shared_ptr<kube::BlockingClient> tokens_;
  std::shared_ptr<kube::BlockingClient> permissions_;
  std::unique_ptr<ClientTrust> trust_;
  std::optional<Access> access_;
  std::optional<Routes> routes_;
  std::unique_ptr<HttpsServer> https_;
  EventLoop upkeep_;
  std::thread upkeep_thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const host::Options& options,
                                                      Sources sources) {
  if (options.serving.port == 0) return nullptr;
  auto server = std::make_unique<RunningServer>();
  HAWSER_RETURN_IF_ERROR(server->Run(options, std::move(sources)));
  return server;
}

}  // namespace hawser::serving
