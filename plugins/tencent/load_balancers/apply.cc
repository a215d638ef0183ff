#include "plugins/tencent/load_balancers/apply.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"

#include "hawser/base/backoff.h"
#include "hawser/base/event_loop.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/crypto.h"
#include "plugins/tencent/load_balancers/ownership.h"

namespace hawser::tencent::lb {
namespace {

constexpr Backoff kTaskPolling = {.first = absl::Milliseconds(100), .limit = absl::Seconds(1)};
constexpr absl::Duration kTaskPatience = absl::Minutes(3);
constexpr absl::Duration kAskAgain = absl::Seconds(2);
constexpr int kMaxSpentTokens = 20;

class Writer {
 public:
  Writer(const Cluster& cluster, sdk::CallContext& context, const pb::Service& service,
         const Observed& observed, std::optional<Balancer>& balancer)
      : cluster_(cluster), context_(context), service_(service), balancer_(balancer) {
    for (const auto& [port, listener] : observed.listeners) listener_ids_[port] = listener.id;
  }

  absl::Status Perform(const Plan::Step& step) {
    const Write& write = step.operation;
    const bool create = write.action == "CreateLoadBalancer";
    HAWSER_RETURN_IF_ERROR(cloud::MakeChange(
        context_, step.change, [&] { return create ? Create(write.params) : Change(write); }));
    return create && balancer_.has_value() ? CheckCreated(context_, *balancer_) : absl::OkStatus();
  }

 private:
  // The token makes a repeated order harmless, after a restart too, so it follows from the Service.
  // But a Service can outlive several load balancers, and the cloud answers a spent token with the
  // old order. The next token then follows from what that order made.
  absl::Status Create(Json params) {
    const std::string request = cloud::DumpJson(params);
    std::string previous = RecordOf(service_);
    for (int spent = 0; spent < kMaxSpentTokens; ++spent) {
      params["ClientToken"] = cloud::Hex(cloud::Sha256(absl::StrCat(request, previous)));
      HAWSER_ASSIGN_OR_RETURN(const std::string id, Order(params));
      HAWSER_ASSIGN_OR_RETURN(balancer_, BalancerById(cluster_, context_, id));
      if (balancer_.has_value()) {
        RecordBalancer(context_, service_, id, /*adopted=*/false);
        return absl::OkStatus();
      }
      // A listing may lag, so only the cloud's own word proves that it was deleted.
      const absl::Status probe = Observe(cluster_, context_, {.id = id}).status();
      if (probe.ok()) return sdk::Pending("load balancer " + id + " to be listed", kAskAgain);
      if (!IsBalancerGone(probe)) return probe;
      previous = id;
    }
    return absl::UnavailableError("each order names a load balancer that does not exist");
  }

  // Returns the load balancer's id, once the order is filled.
  absl::StatusOr<std::string> Order(const Json& params) {
    HAWSER_ASSIGN_OR_RETURN(const Json reply,
                            cluster_.api.Call(context_, kClb, "CreateLoadBalancer", params));
    const std::string deal = JsonView(reply)["DealName"].Text();
    const std::string order = deal.empty() ? JsonView(reply)["RequestId"].Text() : deal;
    const absl::StatusOr<Json> task = AwaitTask(deal.empty() ? "TaskId" : "DealName", order);
    if (absl::IsAborted(task.status())) RecordFailedOrder(context_, order);
    HAWSER_RETURN_IF_ERROR(task.status());
    for (const Json* source : {&reply, &*task}) {
      const std::vector<std::string> ids = JsonView(*source)["LoadBalancerIds"].Texts();
      if (!ids.empty()) return ids.front();
    }
    return absl::UnavailableError(absl::StrCat("order ", order, " names no load balancer"));
  }

  absl::Status Change(const Write& write) {
    const std::string& id = balancer_->id;
    const bool removal = write.action == "DeleteLoadBalancer";
    const bool new_listener = write.action == "CreateListener";
    Json params = write.params;
    if (removal) {
      params["LoadBalancerIds"] = Json::array({id});
    } else {
      params["LoadBalancerId"] = id;
    }
    if (write.listener.has_value() && !new_listener) {
      params["ListenerId"] = listener_ids_.at(*write.listener);
    }
    const absl::StatusOr<Json> reply = cluster_.api.Call(context_, kClb, write.action, params);
    const std::string code = cloud::ErrorCode(reply.status());
    if (code == "FailedOperation.ResourceInOperating") {
      context_.AddWarning("LoadBalancerBusy",
                          absl::StrCat("Load balancer ", id,
                                       " takes no change until an earlier task on it has ended"));
      return sdk::Pending("an earlier task on load balancer " + id, kAskAgain);
    }
    if ((removal && IsBalancerGone(reply.status())) ||
        (write.action == "DeleteListener" && code == "InvalidParameter.ListenerIdNotFound")) {
      return absl::OkStatus();
    }
    HAWSER_RETURN_IF_ERROR(reply.status());
    HAWSER_RETURN_IF_ERROR(AwaitTask("TaskId", JsonView(*reply)["RequestId"].Text()).status());
    if (new_listener) {
      const std::vector<std::string> ids = JsonView(*reply)["ListenerIds"].Texts();
      if (ids.empty()) return sdk::Pending("the new listener to be listed", kAskAgain);
      listener_ids_[*write.listener] = ids.front();
    }
    return absl::OkStatus();
  }

  // Aborted if the task failed. The wait is inside the call because only here is the task's id
  // known, and with it the reason for a failure.
  absl::StatusOr<Json> AwaitTask(const char* parameter, const std::string& task) {
    const absl::Time limit = MonotonicNow() + std::min(kTaskPatience, context_.TimeLeft() / 2);
    for (int poll = 1;; ++poll) {
      HAWSER_ASSIGN_OR_RETURN(
          Json reply, cluster_.api.Call(context_, kClb, "DescribeTaskStatus", {{parameter, task}}));
      const std::optional<int64_t> status = JsonView(reply)["Status"].Integer();
      if (status == 0) return reply;
      if (status == 1) {
        return absl::AbortedError(absl::StrCat(
            "task ", task, " failed: ", QuotedExcerpt(JsonView(reply)["Message"].Text())));
      }
      if (MonotonicNow() >= limit) {
        context_.AddWarning("LoadBalancerStuck",
                            absl::StrCat("Tencent Cloud has still not finished task ", task));
        return sdk::Pending("task " + task, kAskAgain);
      }
      HAWSER_RETURN_IF_ERROR(context_.Sleep(kTaskPolling.After(poll)));
    }
  }

  const Cluster& cluster_;
  sdk::CallContext& context_;
  const pb::Service& service_;
  std::optional<Balancer>& balancer_;
  std::map<Port, std::string> listener_ids_;
};

}  // namespace

absl::Status Apply(const Cluster& cluster, sdk::CallContext& context, const pb::Service& service,
                   const Plan& plan, const Observed& observed, std::optional<Balancer>& balancer) {
  Writer writer(cluster, context, service, observed, balancer);
  return cloud::RunPlan(context, plan,
                        [&](const Plan::Step& step) { return writer.Perform(step); });
}

absl::Status CheckCreated(sdk::CallContext& context, const Balancer& balancer) {
  if (!balancer.creating) return absl::OkStatus();
  const bool stuck =
      balancer.created.has_value() && absl::Now() - *balancer.created > kTaskPatience;
  if (stuck) {
    context.AddWarning("LoadBalancerStuck",
                       absl::StrCat("Tencent Cloud has been creating load balancer ", balancer.id,
                                    " for more than three minutes"));
  }
  return sdk::Pending(absl::StrCat("load balancer ", balancer.id, " to be created"),
                      stuck ? absl::Seconds(30) : kAskAgain);
}

}  // namespace hawser::tencent::lb
