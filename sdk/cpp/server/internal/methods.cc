#include "hawser/server/internal/methods.h"

#include <functional>
#include <optional>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/version.h"
#include "hawser/cloudprovider/v1/cloud_provider.pb.h"
#include "hawser/server/internal/ensure_batch.h"
#include "hawser/server/internal/guard.h"
#include "hawser/server/internal/outgoing.h"
#include "hawser/server/service.h"

namespace hawser::sdk::internal {
namespace {

std::string NewStartId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x%08x%08x", random(), random(), random(), random());
}

absl::Status RequireUid(const pb::Service& service) {
  return service.uid().empty() ? absl::InvalidArgumentError("the Service has no UID")
                               : absl::OkStatus();
}

// A bare gRPC status would lose the outcome or the delay, so each item must carry it.
bool NeedsResults(const absl::Status& status) {
  return RetryAfter(status).has_value() || IsImplementedElsewhere(status);
}

}  // namespace

// What every method does around the plugin: parsing, the span, log fields and fencing.
class Methods::Call {
 public:
  Call(absl::string_view name, Rpc& rpc, std::string request, const Leadership& leadership)
      : rpc_(rpc),
        request_(std::move(request)),
        leadership_(leadership),
        span_(absl::StrCat("hawser.cloudprovider.v1.CloudProvider/", name),
              TraceContext::FromTraceparent(rpc.Metadata("traceparent")), SpanKind::kServer),
        options_{.request_id = rpc.Metadata("x-request-id"),
                 .trace = span_.context(),
                 .deadline = rpc.deadline(),
                 .stop_token = rpc.cancellation().get_token(),
                 .is_leader = [&leadership] { return leadership.held(); }} {
    if (!options_.request_id.empty()) {
      options_.log_fields.emplace_back("requestID", options_.request_id);
    }
  }

  absl::Status Parse(google::protobuf::Message& request) {
    if (request.ParseFromString(std::exchange(request_, {}))) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("the request is no ", request.GetTypeName()));
  }

  // Names what the call is about. Before Begin().
  void About(absl::string_view key, absl::string_view value) {
    options_.log_fields.emplace_back(key, value);
    span_.SetAttribute(key, value);
  }

  // Refuses a writing call without leadership, and cancels it when that ends.
  absl::Status Fence(bool dry_run) {
    if (dry_run) return absl::OkStatus();
    const std::optional<std::stop_token> term = leadership_.Term();
    if (!term.has_value()) return absl::FailedPreconditionError("no leadership time is left");
    fence_.emplace(*term, [this] { rpc_.cancellation().request_stop(); });
    return absl::OkStatus();
  }

  CallContext& Begin(const std::string& cluster_name, bool dry_run, bool read_only) {
    options_.cluster_name = cluster_name;
    options_.dry_run = dry_run;
    options_.read_only = read_only;
    log_fields_.emplace(options_.log_fields);
    return context_.emplace(options_);
  }
  CallContext& BeginRead(const std::string& cluster_name) {
    return Begin(cluster_name, /*dry_run=*/false, /*read_only=*/true);
  }

  absl::Status Reply(google::protobuf::Message& response) {
    rpc_.Write(OutgoingBytes(response));
    return absl::OkStatus();
  }

  // For a response that has a `result`.
  template <typename Response>
  absl::Status ReplyWithResult(const CallContext& context, const absl::Status& status,
                               Response& response) {
    *response.mutable_result() = context.ToResult(status);
    if (response.result().outcome() == pb::OUTCOME_FAILED) span_.SetStatus(status);
    return Reply(response);
  }

  Rpc& rpc() { return rpc_; }
  Span& span() { return span_; }

 private:
  Rpc& rpc_;
  std::string request_;
  const Leadership& leadership_;
  Span span_;
  CallOptions options_;
  std::optional<ScopedLogFields> log_fields_;
  std::optional<CallContext> context_;
  std::optional<std::stop_callback<std::function<void()>>> fence_;
};

Methods::Methods(Plugin& plugin, const Leadership& leadership)
    : plugin_(plugin), leadership_(leadership), start_id_(NewStartId()) {}

absl::Status Methods::Serve(absl::string_view name, Rpc& rpc, std::string request) {
  Call call(name, rpc, std::move(request), leadership_);
  absl::Status status = Guarded([&] { return Dispatch(name, call); });
  if (!status.ok()) call.span().SetStatus(status);
  LogVerbose(4, "Served a call", {{"method", name}, {"status", status.ToString()}});
  return status;
}

absl::Status Methods::Dispatch(absl::string_view name, Call& call) {
  if (name == "Describe") return Describe(call);
  if (name == "GetInstances") return GetInstances(call);
  if (name == "EnsureLoadBalancers") return EnsureLoadBalancers(call);
  if (name == "GetLoadBalancer") return GetLoadBalancer(call);
  if (name == "DeleteLoadBalancer") return DeleteLoadBalancer(call);
  if (name == "ListRoutes") return ListRoutes(call);
  if (name == "ChangeRoutes") return ChangeRoutes(call);
  if (name == "GetVolumeLabels") return GetVolumeLabels(call);
  if (name == "GetMetrics") {
    pb::GetMetricsResponse response;
    response.set_text(MetricsText());
    return call.Reply(response);
  }
  return absl::UnimplementedError(absl::StrCat("unknown method ", QuotedExcerpt(name)));
}

absl::Status Methods::Describe(Call& call) {
  pb::DescribeRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  call.BeginRead(request.cluster_name());
  pb::DescribeResponse response;
  HAWSER_RETURN_IF_ERROR(plugin_.Describe(request, response));
  response.set_start_id(start_id_);
  if (response.version().empty()) response.set_version(std::string(Version()));
  response.mutable_capabilities()->set_metrics(true);
  response.mutable_capabilities()->set_fencing(true);
  return call.Reply(response);
}

absl::Status Methods::GetInstances(Call& call) {
  pb::GetInstancesRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  // Few plugins write here, so it is not fenced as a whole: CheckMayWrite() guards those that do.
  CallContext& context = call.Begin(request.cluster_name(), request.dry_run(),
                                    /*read_only=*/request.purpose() != pb::PURPOSE_INITIALIZE);
  pb::GetInstancesResponse response;
  absl::Status status = plugin_.GetInstances(context, request, response);
  if (!status.ok()) {
    if (!NeedsResults(status)) return status;
    response.Clear();
    for (const pb::Node& node : request.nodes()) {
      pb::Instance& instance = *response.add_instances();
      instance.set_node_name(node.name());
      *instance.mutable_result() = ResultFromStatus(status);
    }
  }
  return call.Reply(response);
}

absl::Status Methods::EnsureLoadBalancers(Call& call) {
  pb::EnsureLoadBalancersRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  HAWSER_RETURN_IF_ERROR(call.Fence(request.dry_run()));
  CallContext& context = call.Begin(request.cluster_name(), request.dry_run(), /*read_only=*/false);
  return ServeEnsure(plugin_, service_claims_, call.rpc(), context, request);
}

absl::Status Methods::GetLoadBalancer(Call& call) {
  pb::GetLoadBalancerRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  HAWSER_RETURN_IF_ERROR(RequireUid(request.service()));
  call.About("service", ServiceName(request.service()));
  CallContext& context = call.BeginRead(request.cluster_name());
  pb::GetLoadBalancerResponse response;
  const absl::Status status =
      Guarded([&] { return plugin_.GetLoadBalancer(context, request, response); });
  return call.ReplyWithResult(context, status, response);
}

absl::Status Methods::DeleteLoadBalancer(Call& call) {
  pb::DeleteLoadBalancerRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  HAWSER_RETURN_IF_ERROR(RequireUid(request.service()));
  HAWSER_RETURN_IF_ERROR(call.Fence(request.dry_run()));
  call.About("service", ServiceName(request.service()));
  CallContext& context = call.Begin(request.cluster_name(), request.dry_run(), /*read_only=*/false);
  HAWSER_RETURN_IF_ERROR(service_claims_.Take(context, {request.service().uid()}));
  const absl::Status status = Guarded([&] { return plugin_.DeleteLoadBalancer(context, request); });
  service_claims_.Free(context, request.service().uid());
  pb::DeleteLoadBalancerResponse response;
  return call.ReplyWithResult(context, status, response);
}

absl::Status Methods::ListRoutes(Call& call) {
  pb::ListRoutesRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  pb::ListRoutesResponse response;
  HAWSER_RETURN_IF_ERROR(
      plugin_.ListRoutes(call.BeginRead(request.cluster_name()), request, response));
  return call.Reply(response);
}

absl::Status Methods::ChangeRoutes(Call& call) {
  pb::ChangeRoutesRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  HAWSER_RETURN_IF_ERROR(call.Fence(request.dry_run()));
  CallContext& context = call.Begin(request.cluster_name(), request.dry_run(), /*read_only=*/false);
  HAWSER_RETURN_IF_ERROR(route_claims_.Take(context, {request.cluster_name()}));
  pb::ChangeRoutesResponse response;
  absl::Status status = Guarded([&] { return plugin_.ChangeRoutes(context, request, response); });
  route_claims_.Free(context, request.cluster_name());
  if (!status.ok()) {
    if (!NeedsResults(status)) return status;
    response.Clear();
    const pb::Result result = ResultFromStatus(status);
    for (int i = 0; i < request.deletes_size(); ++i) *response.add_delete_results() = result;
    for (int i = 0; i < request.creates_size(); ++i) *response.add_create_results() = result;
  }
  return call.Reply(response);
}

absl::Status Methods::GetVolumeLabels(Call& call) {
  pb::GetVolumeLabelsRequest request;
  HAWSER_RETURN_IF_ERROR(call.Parse(request));
  call.About("volume", request.volume().name());
  CallContext& context = call.BeginRead(request.cluster_name());
  pb::GetVolumeLabelsResponse response;
  const absl::Status status =
      Guarded([&] { return plugin_.GetVolumeLabels(context, request, response); });
  return call.ReplyWithResult(context, status, response);
}

}  // namespace hawser::sdk::internal
