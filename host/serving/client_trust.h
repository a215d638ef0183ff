#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "host/kube/client/blocking_client.h"
#include "host/options/options.h"
#include "host/serving/followed.h"
#include "host/serving/x509.h"

namespace hawser::serving {

struct Trust {
  std::shared_ptr<const Certificates> client_authorities;  // Null if there are none.
  std::shared_ptr<const Certificates> proxy_authorities;   // Likewise.
  host::FrontProxyOptions proxy;
  // False until the cluster has said what the flags leave open.
  bool complete = true;
};

// Whose client certificates count: by the flags, or else by the cluster's
// extension-apiserver-authentication ConfigMap. get() is safe on any thread; the rest is for one.
class ClientTrust {
 public:
  // `cluster` may be null. Nothing is sent yet.
  static absl::StatusOr<std::unique_ptr<ClientTrust>> Create(
      const host::AuthenticationOptions& options, kube::BlockingClient* cluster);

  [[nodiscard]] Trust get() const;

  void ReloadFiles();
  // Reads the ConfigMap, if it is needed. After an error the last good answer stays.
  absl::Status LookUp();

 private:
  using FollowedAuthorities = Followed<Certificates, std::string>;
  ClientTrust() = default;

  kube::BlockingClient* cluster_ = nullptr;  // Null if there is nothing to look up.
  host::FrontProxyOptions proxy_flags_;
  std::unique_ptr<FollowedAuthorities> client_file_;
  std::unique_ptr<FollowedAuthorities> proxy_file_;
  mutable absl::Mutex mutex_;
  Trust looked_up_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::serving
