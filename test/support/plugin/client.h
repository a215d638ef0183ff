// Calls a plugin over its socket, as a host does.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "google/protobuf/message.h"

#include "hawser/cloudprovider/v1/cloud_provider.pb.h"
#include "hawser/server/result.h"

namespace hawser::sdk {

struct ClientOptions {
  absl::Duration timeout = absl::Minutes(2);
  std::map<std::string, std::string> metadata;
};

// One call of any kind. Destroying it cancels it.
class ClientCall {
 public:
  virtual ~ClientCall() = default;
  virtual bool Write(const google::protobuf::Message& message) = 0;
  virtual bool Read(google::protobuf::Message& message) = 0;
  // Ends the requests, and waits for the status.
  virtual absl::Status Finish() = 0;
};

// Thread-safe.
class PluginClient {
 public:
  explicit PluginClient(const std::string& socket_path);

  // `method` is a CloudProvider method's name, or a whole path.
  [[nodiscard]] std::unique_ptr<ClientCall> Open(const std::string& method,
                                                 const ClientOptions& options = {}) const;
  // Opens a call and sends its request.
  [[nodiscard]] std::unique_ptr<ClientCall> Send(const std::string& method,
                                                 const google::protobuf::Message& request,
                                                 const ClientOptions& options = {}) const;

  template <typename Response>
  absl::StatusOr<Response> Call(const std::string& method, const google::protobuf::Message& request,
                                const ClientOptions& options = {}) const {
    const auto call = Send(method, request, options);
    Response response;
    const bool answered = call->Read(response);
    if (absl::Status status = call->Finish(); !status.ok()) return status;
    if (!answered) return absl::DataLossError("the call has no response");
    return response;
  }

  // The responses by UID.
  using Ensured = std::map<std::string, pb::EnsureLoadBalancersResponse>;
  [[nodiscard]] absl::StatusOr<Ensured> Ensure(const pb::EnsureLoadBalancersRequest& request,
                                               const ClientOptions& options = {}) const;

  // Leads for `time_left`, or until the call is destroyed. Returns once the plugin knows.
  [[nodiscard]] std::unique_ptr<ClientCall> Lead(absl::Duration time_left = absl::Hours(1)) const;

  // Whether gRPC health says SERVING.
  [[nodiscard]] absl::StatusOr<bool> Serving() const;

 private:
  struct Channel;
  std::shared_ptr<Channel> channel_;
};

}  // namespace hawser::sdk
