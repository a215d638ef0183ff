#include "host/transport/session.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/duration.h"
#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"

namespace hawser::host {
namespace {

constexpr absl::string_view kServicePath = "/hawser.cloudprovider.v1.CloudProvider/";
constexpr absl::Duration kAcceptanceTimeout = absl::Seconds(10);
// grpc.health.v1.HealthCheckResponse with status SERVING. Its one field needs no generated code.
constexpr absl::string_view kServing = "\x08\x01";

void CountCall(const std::string& plugin, const std::string& method, const absl::Status& status,
               absl::Duration took) {
  static const Counter calls("hawser_plugin_calls_total", "Calls to plugins, by gRPC status.",
                             {"plugin", "method", "code"});
  static const Histogram seconds("hawser_plugin_call_duration_seconds",
                                 "Time that a call to a plugin took.",
                                 ExponentialBuckets(0.001, 4, 10), {"plugin", "method"});
  calls.Add({plugin, method, absl::StatusCodeToString(status.code())});
  seconds.Observe({plugin, method}, absl::ToDoubleSeconds(took));
}

}  // namespace

void Session::Close(const absl::Status& why) {
  if (channel_ == nullptr) return;
  closed_ = why;
  channel_.reset();
  acceptance_.Notify();
  doubt_.Notify();
}

Task<absl::Status> Session::Invoke(Call call, std::function<bool(const std::string&)> receive) {
  const absl::Time started = executor_.Now();
  Span span(call.method, call.caller, SpanKind::kClient);
  span.SetAttribute("hawser.plugin", plugin_name_);
  const std::string request_id = RequestId(call.caller.valid() ? call.caller : span.context());
  const Channel::Metadata metadata = {{"x-request-id", request_id},
                                      {"traceparent", span.context().ToTraceparent()}};
  absl::Status status = co_await Exchange(call, metadata, receive);
  const absl::Duration took = executor_.Now() - started;
  if (absl::IsDeadlineExceeded(status) && took >= call.timeout * 0.9) {
    status = absl::DeadlineExceededError(
        absl::StrCat("plugin ", plugin_name_, " did not answer within ",
                     absl::FormatDuration(call.timeout), " (deadline exceeded)"));
  } else if (!status.ok()) {
    status = Annotate(status, absl::StrCat("plugin ", plugin_name_));
  }
  span.SetStatus(status);
  CountCall(plugin_name_, call.method, status, took);
  LogVerbose(4, "Called plugin",
             {{"plugin", plugin_name_},
              {"method", call.method},
              {"code", absl::StatusCodeToString(status.code())},
              {"took", absl::FormatDuration(took)},
              {"requestID", request_id}});
  if (absl::IsUnavailable(status)) doubt_.Notify();
  co_return status;
}

Task<absl::Status> Session::Exchange(Call& call, const Channel::Metadata& metadata,
                                     const std::function<bool(const std::string&)>& receive) {
  if (call.writes && !accepted_ && channel_ != nullptr) {
    co_await acceptance_.WaitFor(executor_, kAcceptanceTimeout);
    if (!accepted_) Close(absl::UnavailableError("it does not answer HoldLeadership"));
  }
  if (channel_ == nullptr) co_return absl::UnavailableError(closed_.message());
  const auto stream =
      channel_->Open(absl::StrCat(kServicePath, call.method), call.timeout, metadata);
  co_await stream->Write(std::move(call.request), /*last=*/true);
  while (const std::optional<std::string> message = co_await stream->Read()) {
    if (!receive(*message)) co_return absl::InternalError("its response cannot be read");
  }
  const absl::Status status = co_await stream->Finish();
  co_return channel_ == nullptr ? absl::UnavailableError(closed_.message()) : status;
}

Task<absl::StatusOr<bool>> Session::CheckHealth(absl::Duration timeout) {
  if (channel_ == nullptr) co_return closed_;
  const auto stream = channel_->Open("/grpc.health.v1.Health/Check", timeout, {});
  co_await stream->Write("", /*last=*/true);
  bool serving = false;
  while (const std::optional<std::string> message = co_await stream->Read()) {
    serving = *message == kServing;
  }
  const absl::Status status = co_await stream->Finish();
  if (absl::IsUnimplemented(status) || absl::IsNotFound(status)) co_return true;
  if (!status.ok()) co_return status;
  co_return serving;
}

void Session::Grant(absl::Time until) {
  granted_until_ = until;
  if (leadership_ == nullptr && channel_ != nullptr) {
    leadership_ =
        channel_->Open(absl::StrCat(kServicePath, "HoldLeadership"), absl::InfiniteDuration(), {});
    tasks_.Spawn(SendGrants());
  }
  granted_.Notify();
}

Task<> Session::SendGrants() {
  for (bool first = true; channel_ != nullptr; first = false) {
    const absl::Time until = granted_until_;
    pb::HoldLeadershipRequest grant;
    TimeToProto(executor_.WallNow(), grant.mutable_sent_at());
    DurationToProto(std::max(until - executor_.Now(), absl::ZeroDuration()),
                    grant.mutable_time_left());
    co_await leadership_->Write(grant.SerializeAsString(), /*last=*/false);
    if (first) tasks_.Spawn(ReadAcceptances());
    while (granted_until_ == until) co_await granted_.Wait();
  }
}

// A read is always under way, so a leader learns at once that its plugin has gone.
Task<> Session::ReadAcceptances() {
  while (co_await leadership_->Read()) {
    accepted_ = true;
    acceptance_.Notify();
  }
  const absl::Status status = co_await leadership_->Finish();
  Close(absl::UnavailableError(absl::StrCat("the connection ended: ", status.message())));
}

}  // namespace hawser::host
