#include "host/controllers/service/reporter.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "host/controllers/common/drift.h"
#include "host/kube/model/names.h"
#include "host/providers/result.h"

namespace hawser::host {
namespace {

constexpr size_t kNodeNamesInEvent = 20;

struct ServiceMetrics {
  Gauge by_state{"hawser_load_balancers", "Load balancers, by their last result.", {"state"}};
  Counter syncs{"hawser_load_balancer_syncs_total", "Ensures and deletes, by result.", {"result"}};
  Counter updates{"service_controller_loadbalancer_sync_total",
                  "Updates of a load balancer's backends."};
  Counter update_errors{"service_controller_nodesync_error_total",
                        "Updates of a load balancer's backends that failed."};
  Histogram update_latency{"service_controller_update_loadbalancer_host_latency_seconds",
                           "Time that an update of a load balancer's backends took.",
                           ExponentialBuckets(1, 2, 15)};
  Histogram sync_latency{"service_controller_nodesync_latency_seconds",
                         "Time until a change of backends had reached every load balancer.",
                         ExponentialBuckets(1, 2, 15)};
};

const ServiceMetrics& Metrics() {
  static const ServiceMetrics metrics;
  return metrics;
}

absl::string_view StateLabel(Progress::Phase phase) {
  switch (phase) {
    case Progress::Phase::kReady:
      return "ready";
    case Progress::Phase::kPending:
      return "pending";
    case Progress::Phase::kFailing:
      return "failing";
    default:
      return "";
  }
}

}  // namespace

ServiceReporter::ServiceReporter(const ControllerContext& context)
    : executor_(context.executor),
      events_(context.events),
      problems_(context.executor, context.events) {
  for (const absl::string_view state : {"ready", "pending", "failing"}) {
    Metrics().by_state.Set({state}, 0);
  }
  for (const absl::string_view result : {"success", "pending", "error"}) {
    Metrics().syncs.Add({result}, 0);
  }
  for (const Plugin* plugin : context.providers.plugins()) {
    CountDriftRepairs(plugin->name(), "load_balancer", 0);
    CountDriftReports(plugin->name(), "load_balancer", 0);
  }
}

void ServiceReporter::PhaseChanged(Progress::Phase from, Progress::Phase to) {
  if (!StateLabel(from).empty()) Metrics().by_state.Add({StateLabel(from)}, -1);
  if (!StateLabel(to).empty()) Metrics().by_state.Add({StateLabel(to)}, 1);
}

std::shared_ptr<void> ServiceReporter::JoinNodeSync() {
  if (std::shared_ptr<void> running = node_sync_.lock()) return running;
  const std::shared_ptr<void> sync(this, [this, started = executor_.Now()](void* /*self*/) {
    Metrics().sync_latency.Observe({}, absl::ToDoubleSeconds(executor_.Now() - started));
  });
  node_sync_ = sync;
  return sync;
}

void ServiceReporter::Normal(const kube::Service& service, absl::string_view reason,
                             absl::string_view message) {
  events_.Record(service.ref(), kube::EventType::kNormal, reason, message);
}

void ServiceReporter::Warning(const kube::Service& service, absl::string_view reason,
                              absl::string_view message) {
  events_.Record(service.ref(), kube::EventType::kWarning, reason, message);
}

void ServiceReporter::Ensuring(const kube::Service& service, const Provider& provider,
                               Occasion occasion) {
  if (occasion != Occasion::kChanged) return;
  LogInfo(absl::StrCat("Ensuring load balancer for service ", service.key()),
          {{"plugin", provider.plugin.name()}});
  Normal(service, "EnsuringLoadBalancer", "Ensuring load balancer");
}

void ServiceReporter::Ensured(const kube::Service& service, const Provider& provider,
                              Occasion occasion, const LoadBalancerAnswer& answer,
                              absl::Duration took) {
  const pb::Result& result = answer.result;
  if (occasion == Occasion::kBackends) BackendsUpdated(service, provider, answer, took);
  if (IsPending(result) || IsFailed(result)) return;
  Metrics().syncs.Add({"success"});
  problems_.Clear(service.key());
  if (!IsDone(result) || (occasion == Occasion::kDrift && result.changes().empty())) return;

  const LogFields fields = {{"service", service.key()},
                            {"plugin", provider.plugin.name()},
                            {"requestID", answer.request_id}};
  if (answer.backends.count == 0 && kube::IsLoadBalancer(service)) {
    Warning(service, "UnAvailableLoadBalancer", "There are no available nodes for LoadBalancer");
  }
  if (occasion == Occasion::kDrift) {
    const std::string message =
        absl::StrCat("The load balancer had changed in the cloud: ", SummarizeChanges(result));
    CountDriftRepairs(provider.plugin.name(), "load_balancer", 1);
    LogInfo(message, fields);
    Normal(service, "RepairedDrift", message);
  } else if (occasion != Occasion::kBackends) {
    LogInfo("Ensured load balancer", fields);
    Normal(service, "EnsuredLoadBalancer", "Ensured load balancer");
  } else if (answer.backends.count > 0) {
    LogVerbose(2, "Updated load balancer with new hosts", fields);
    Normal(service, "UpdatedLoadBalancer", "Updated load balancer with new hosts");
  }
}

void ServiceReporter::Checked(const kube::Service& service, const Provider& provider,
                              const LoadBalancerAnswer& answer) {
  const LogFields fields = {{"service", service.key()}, {"requestID", answer.request_id}};
  if (IsFailed(answer.result)) {
    return LogError(absl::StrCat("Could not check for drift: ", answer.result.message()), fields);
  }
  if (answer.result.changes().empty()) return problems_.Clear(service.key());
  const std::string message =
      absl::StrCat("The load balancer has changed in the cloud. A repair would have ",
                   SummarizeChanges(answer.result));
  CountDriftReports(provider.plugin.name(), "load_balancer", 1);
  if (problems_.Warn(service.key(), service.ref(), "DriftDetected", message))
    LogWarning(message, fields);
}

void ServiceReporter::BackendsUpdated(const kube::Service& service, const Provider& provider,
                                      const LoadBalancerAnswer& answer, absl::Duration took) {
  Metrics().updates.Add();
  Metrics().update_latency.Observe({}, absl::ToDoubleSeconds(took));
  if (!IsFailed(answer.result)) return;
  Metrics().update_errors.Add();
  Warning(service, "UpdateLoadBalancerFailed",
          absl::StrCat("Error updating load balancer with new hosts [",
                       absl::StrJoin(provider.backends.Names(kNodeNamesInEvent), " "),
                       "] [node names limited, total number of nodes: ", answer.backends.count,
                       "], error: ", answer.result.message()));
}

void ServiceReporter::Deleting(const kube::Service& service) {
  LogInfo(absl::StrCat("Deleting existing load balancer for service ", service.key()));
  Normal(service, "DeletingLoadBalancer", "Deleting load balancer");
}

void ServiceReporter::Deleted(const kube::Service& service) {
  Metrics().syncs.Add({"success"});
  problems_.Clear(service.key());
  LogInfo("Deleted load balancer", {{"service", service.key()}});
  Normal(service, "DeletedLoadBalancer", "Deleted load balancer");
}

void ServiceReporter::Pending(const kube::Service& service, const pb::Result& result) {
  Metrics().syncs.Add({"pending"});
  const auto known = problems_.all().find(service.key());
  if (known == problems_.all().end() || known->second.message != result.message()) {
    Normal(service, "WaitingForLoadBalancer", result.message());
  }
  problems_.Note(service.key(), service.ref(), "Pending", result.message());
}

void ServiceReporter::Failed(const kube::Service& service, absl::string_view step,
                             const LoadBalancerAnswer& answer) {
  const std::string message =
      absl::StrCat("Error syncing load balancer: ", step, ": ", answer.result.message());
  Metrics().syncs.Add({"error"});
  problems_.Note(service.key(), service.ref(), "SyncLoadBalancerFailed", message);
  LogFields fields = {{"service", service.key()}};
  if (!answer.request_id.empty()) fields.emplace_back("requestID", answer.request_id);
  LogError(message, fields);
  Warning(service, "SyncLoadBalancerFailed", message);
}

void ServiceReporter::FailedForDeparted(const kube::Service& service, const pb::Result& result) {
  Warning(service, "DeleteLoadBalancerFailed",
          absl::StrCat("Error deleting load balancer: ", result.message()));
}

void ServiceReporter::NotServed(const kube::Service& service, absl::string_view why) {
  const std::string message = absl::StrCat("Its load balancer is not being served: ", why);
  if (problems_.Warn(service.key(), service.ref(), "LoadBalancerNotServed", message)) {
    LogWarning(message, {{"service", service.key()}});
  }
}

}  // namespace hawser::host
