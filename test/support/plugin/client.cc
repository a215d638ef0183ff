#include "test/support/plugin/client.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/sync_stream.h>

#include <utility>

#include "absl/time/clock.h"
#include "google/protobuf/wrappers.pb.h"
#include "gtest/gtest.h"

#include "hawser/base/duration.h"

namespace hawser::sdk {
namespace {

using google::protobuf::Message;

class GrpcClientCall final : public ClientCall {
 public:
  GrpcClientCall(std::shared_ptr<grpc::Channel> channel, std::string path,
                 const ClientOptions& options)
      : channel_(std::move(channel)), path_(std::move(path)) {
    context_.set_deadline(absl::ToChronoTime(absl::Now() + options.timeout));
    for (const auto& [key, value] : options.metadata) context_.AddMetadata(key, value);
    stream_.reset(grpc::internal::ClientReaderWriterFactory<Message, Message>::Create(
        channel_.get(), {path_.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context_));
  }
  ~GrpcClientCall() override { context_.TryCancel(); }

  bool Write(const Message& message) override { return stream_->Write(message); }
  bool Read(Message& message) override { return stream_->Read(&message); }
  absl::Status Finish() override {
    stream_->WritesDone();
    const grpc::Status status = stream_->Finish();
    return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
  }

 private:
  const std::shared_ptr<grpc::Channel> channel_;
  const std::string path_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<Message, Message>> stream_;
};

}  // namespace

struct PluginClient::Channel {
  std::shared_ptr<grpc::Channel> grpc;
};

PluginClient::PluginClient(const std::string& socket_path) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(128 << 20);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  channel_ = std::make_shared<Channel>(Channel{grpc::CreateCustomChannel(
      "unix:" + socket_path, grpc::InsecureChannelCredentials(), arguments)});
}

std::unique_ptr<ClientCall> PluginClient::Open(const std::string& method,
                                               const ClientOptions& options) const {
  return std::make_unique<GrpcClientCall>(
      channel_->grpc,
      method.starts_with('/') ? method : "/hawser.cloudprovider.v1.CloudProvider/" + method,
      options);
}

std::unique_ptr<ClientCall> PluginClient::Send(const std::string& method, const Message& request,
                                               const ClientOptions& options) const {
  std::unique_ptr<ClientCall> call = Open(method, options);
  call->Write(request);
  return call;
}

absl::StatusOr<PluginClient::Ensured> PluginClient::Ensure(
    const pb::EnsureLoadBalancersRequest& request, const ClientOptions& options) const {
  const auto call = Send("EnsureLoadBalancers", request, options);
  Ensured responses;
  for (pb::EnsureLoadBalancersResponse response; call->Read(response);) {
    EXPECT_TRUE(responses.emplace(response.service_uid(), response).second) << "answered twice";
  }
  if (absl::Status status = call->Finish(); !status.ok()) return status;
  return responses;
}

std::unique_ptr<ClientCall> PluginClient::Lead(absl::Duration time_left) const {
  pb::HoldLeadershipRequest request;
  DurationToProto(time_left, request.mutable_time_left());
  std::unique_ptr<ClientCall> call = Send("HoldLeadership", request, {.timeout = absl::Hours(1)});
  pb::HoldLeadershipResponse response;
  EXPECT_TRUE(call->Read(response)) << "the plugin refused the leadership";
  return call;
}

absl::StatusOr<bool> PluginClient::Serving() const {
  const auto status = Call<google::protobuf::Int32Value>("/grpc.health.v1.Health/Check",
                                                         google::protobuf::StringValue());
  if (!status.ok()) return status.status();
  return status->value() == 1;
}

}  // namespace hawser::sdk
