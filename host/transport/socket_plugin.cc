#include "host/transport/socket_plugin.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/backoff.h"
#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "host/providers/description.h"

namespace hawser::host {
namespace {

constexpr Backoff kReconnect{absl::Milliseconds(5), absl::Milliseconds(500)};
constexpr absl::Duration kHealthPeriod = absl::Seconds(1);
constexpr absl::Duration kAnswerTimeout = absl::Seconds(5);
// A silent plugin gets no new calls. Those under way are given up after this many checks.
constexpr int kSilentChecks = 3;
// Host and plugin start together, so not finding it at once is no news.
constexpr absl::Duration kQuietStart = absl::Seconds(1);

struct PluginMetrics {
  Gauge up{"hawser_plugin_up", "1 while the plugin can be called.", {"plugin"}};
  Counter restarts{"hawser_plugin_restarts_total", "New processes of the plugin.", {"plugin"}};
};

const PluginMetrics& Metrics() {
  static const PluginMetrics metrics;
  return metrics;
}

}  // namespace

SocketPlugin::SocketPlugin(Executor& executor, Settings settings)
    : executor_(executor),
      settings_(std::move(settings)),
      link_(absl::UnavailableError(absl::StrCat("plugin ", name(), " is not connected yet"))),
      link_since_(executor.Now()),
      health_(link_),
      down_since_(executor.Now()) {
  Metrics().up.Set({name()}, 0);
  Metrics().restarts.Add({name()}, 0);
  tasks_.Spawn(KeepConnected());
}

Task<> SocketPlugin::KeepConnected() {
  for (int failures = 1; !disconnected_; ++failures) {
    const absl::Time started = executor_.Now();
    SetDown(co_await Attend());
    if (std::exchange(session_, nullptr) != nullptr && executor_.Now() - started > kHealthPeriod) {
      failures = 1;
    }
    co_await Sleep(executor_, kReconnect.After(failures));
  }
}

// Runs one session, and returns why it ended.
Task<absl::Status> SocketPlugin::Attend() {
  absl::StatusOr<std::unique_ptr<Channel>> channel = Channel::Connect(settings_.socket, executor_);
  if (!channel.ok()) co_return channel.status();
  const auto session = std::make_shared<Session>(executor_, name(), *std::move(channel));
  HAWSER_CO_RETURN_IF_ERROR(co_await Describe(*session));
  if (disconnected_) co_return absl::CancelledError("the host is shutting down");
  session_ = session;
  if (capabilities().fencing()) session->RequireLeadership();
  Grant(granted_until_);
  SetUp();

  for (int silent = 0; session->closed().ok();) {
    const absl::Duration wait = link_.ok() ? kHealthPeriod : kHealthPeriod / 10;
    co_await session->AwaitDoubt(wait);
    const absl::StatusOr<bool> serving = co_await session->CheckHealth(kAnswerTimeout);
    silent = serving.ok() ? 0 : silent + 1;
    if (serving.ok()) {
      *serving ? SetUp() : SetDown(absl::UnavailableError("it is draining or not serving"));
    } else if (absl::IsUnavailable(serving.status())) {
      session->Close(Annotate(serving.status(), "the connection ended"));
    } else {
      const absl::Status why = Annotate(serving.status(), "it does not answer health checks");
      silent < kSilentChecks ? SetDown(why) : session->Close(why);
    }
  }
  // The session's own task may have brought us here, and must be out of it before it is destroyed.
  SetDown(session->closed());
  co_await Sleep(executor_, absl::ZeroDuration());
  co_return session->closed();
}

Task<absl::Status> SocketPlugin::Describe(Session& session) {
  pb::DescribeRequest request;
  request.set_host_version(std::string(Version()));
  request.set_cluster_name(settings_.cluster_name);
  Session::Call call{
      .method = "Describe", .request = request.SerializeAsString(), .timeout = kAnswerTimeout};
  absl::StatusOr<pb::DescribeResponse> response =
      co_await session.Unary<pb::DescribeResponse>(std::move(call));
  if (!response.ok()) co_return Annotate(response.status(), "Describe failed");
  HAWSER_CO_RETURN_IF_ERROR(ValidateDescription(*response));
  if (description_.has_value() && description_->start_id() != response->start_id()) {
    Metrics().restarts.Add({name()});
  }
  description_ = *std::move(response);
  co_return absl::OkStatus();
}

void SocketPlugin::SetUp() {
  if (link_.ok()) return;
  link_ = logged_ = absl::OkStatus();
  link_since_ = executor_.Now();
  UpdateHealth();
  Metrics().up.Set({name()}, 1);
  LogInfo("Plugin is up", {{"plugin", name()},
                           {"implementation", description()->name()},
                           {"version", description()->version()}});
  changes_.Notify();
}

void SocketPlugin::SetDown(const absl::Status& why) {
  const bool was_up = link_.ok();
  link_ = absl::UnavailableError(absl::StrCat("plugin ", name(), " is down: ", why.message()));
  if (was_up) link_since_ = executor_.Now();
  UpdateHealth();
  const bool news = !disconnected_ && (was_up || executor_.Now() - link_since_ > kQuietStart);
  if (news && std::exchange(logged_, why) != why) {
    LogWarning(absl::StrCat("Plugin is down: ", why.message()), {{"plugin", name()}});
  }
  if (!was_up) return;
  Metrics().up.Set({name()}, 0);
  changes_.Notify();
}

bool SocketPlugin::UpdateHealth() {
  const bool was_up = std::exchange(health_, link_).ok();
  if (link_.ok() && lease_held_.has_value() && description()->has_predecessor_lease()) {
    if (const std::string lease = KeyOf(description()->predecessor_lease());
        lease != *lease_held_) {
      health_ = absl::UnavailableError(
          absl::StrCat("plugin ", name(), " waits for the Lease ", lease,
                       ", which the controller that it replaces may still hold"));
    }
  }
  if (was_up && !health_.ok()) down_since_ = executor_.Now();
  return was_up != health_.ok();
}

void SocketPlugin::SetPredecessorLeaseHeld(std::string key) {
  lease_held_ = std::move(key);
  if (UpdateHealth()) changes_.Notify();
}

void SocketPlugin::Disconnect() {
  disconnected_ = true;
  if (session_ != nullptr) session_->Close(absl::CancelledError("the host is shutting down"));
}

void SocketPlugin::Grant(absl::Time until) {
  granted_until_ = until;
  if (session_ != nullptr && capabilities().fencing() && until > executor_.Now())
    session_->Grant(until);
}

template <typename Request>
Session::Call SocketPlugin::MakeCall(std::string method, const Request& request,
                                     const TraceContext& caller, Access access) const {
  const PluginLimits limits = LimitsOf(*this);
  const absl::Duration own = access == Access::kWrite ? limits.write_timeout : limits.read_timeout;
  bool writes = access != Access::kRead;
  if constexpr (requires { request.dry_run(); }) writes = writes && !request.dry_run();
  return {.method = std::move(method),
          .request = request.SerializeAsString(),
          .timeout = settings_.call_timeout > absl::ZeroDuration() ? settings_.call_timeout : own,
          .caller = caller,
          .writes = writes};
}

// Not every plugin is fenced, and a host that thaws has calls queued ahead of the news of its loss.
absl::Status SocketPlugin::Admit(const Session::Call& call) const {
  if (!call.writes || executor_.Now() < granted_until_) return health_;
  return absl::UnavailableError("the Lease has run out");
}

template <typename Response>
Task<absl::StatusOr<Response>> SocketPlugin::Unary(Session::Call call) {
  HAWSER_CO_RETURN_IF_ERROR(Admit(call));
  const SessionPtr session = session_;
  const int writes = call.writes ? 1 : 0;
  writes_ += writes;
  absl::StatusOr<Response> response = co_await session->Unary<Response>(std::move(call));
  writes_ -= writes;
  co_return response;
}

Task<> SocketPlugin::Ensure(Session::Call call, std::shared_ptr<EnsureStream> stream) {
  absl::Status status = Admit(call);
  if (const SessionPtr session = session_; status.ok()) {
    const int writes = call.writes ? 1 : 0;
    writes_ += writes;
    status = co_await session->Invoke(std::move(call), [&stream](const std::string& bytes) {
      pb::EnsureLoadBalancersResponse response;
      if (!response.ParseFromString(bytes)) return false;
      stream->Push(std::move(response));
      return true;
    });
    writes_ -= writes;
  }
  stream->Push(std::move(status));
}

Future<absl::StatusOr<pb::GetInstancesResponse>> SocketPlugin::GetInstances(
    const pb::GetInstancesRequest& request, const TraceContext& caller) {
  const bool writes = request.purpose() == pb::PURPOSE_INITIALIZE;
  return tasks_.Start(Unary<pb::GetInstancesResponse>(
      MakeCall("GetInstances", request, caller, writes ? Access::kInitialize : Access::kRead)));
}

std::shared_ptr<EnsureStream> SocketPlugin::EnsureLoadBalancers(
    const pb::EnsureLoadBalancersRequest& request, const TraceContext& caller) {
  auto stream = std::make_shared<EnsureStream>();
  tasks_.Spawn(Ensure(MakeCall("EnsureLoadBalancers", request, caller, Access::kWrite), stream));
  return stream;
}

Future<absl::StatusOr<pb::DeleteLoadBalancerResponse>> SocketPlugin::DeleteLoadBalancer(
    const pb::DeleteLoadBalancerRequest& request, const TraceContext& caller) {
  return tasks_.Start(Unary<pb::DeleteLoadBalancerResponse>(
      MakeCall("DeleteLoadBalancer", request, caller, Access::kWrite)));
}

Future<absl::StatusOr<pb::ListRoutesResponse>> SocketPlugin::ListRoutes(
    const pb::ListRoutesRequest& request, const TraceContext& caller) {
  return tasks_.Start(
      Unary<pb::ListRoutesResponse>(MakeCall("ListRoutes", request, caller, Access::kRead)));
}

Future<absl::StatusOr<pb::GetVolumeLabelsResponse>> SocketPlugin::GetVolumeLabels(
    const pb::GetVolumeLabelsRequest& request, const TraceContext& caller) {
  return tasks_.Start(Unary<pb::GetVolumeLabelsResponse>(
      MakeCall("GetVolumeLabels", request, caller, Access::kRead)));
}

Future<absl::StatusOr<pb::ChangeRoutesResponse>> SocketPlugin::ChangeRoutes(
    const pb::ChangeRoutesRequest& request, const TraceContext& caller) {
  return tasks_.Start(
      Unary<pb::ChangeRoutesResponse>(MakeCall("ChangeRoutes", request, caller, Access::kWrite)));
}

Future<absl::StatusOr<pb::GetMetricsResponse>> SocketPlugin::GetMetrics() {
  return tasks_.Start(
      Unary<pb::GetMetricsResponse>({.method = "GetMetrics", .timeout = absl::Seconds(2)}));
}

}  // namespace hawser::host
