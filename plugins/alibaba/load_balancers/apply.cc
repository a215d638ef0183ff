#include "plugins/alibaba/load_balancers/apply.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/error_text.h"
#include "plugins/alibaba/load_balancers/observe.h"

namespace hawser::alibaba::lb {
namespace {

class Applier {
 public:
  Applier(const Cluster& cluster, sdk::CallContext& context, const Identity& identity,
          const Plan& plan)
      : cluster_(cluster), context_(context), identity_(identity), plan_(plan), ids_(plan.ids) {}

  Outcome Run() {
    absl::Status status =
        cloud::RunPlan(context_, plan_, [this](const Plan::Step& step) { return Perform(step); });
    const bool registered = absl::c_all_of(plan_.steps, [&](const Plan::Step& step) {
      const bool needed =
          step.operation.role == Write::Role::kAddsServers ||
          (step.change.kind() == "Listener" && step.change.action() == pb::CHANGE_ACTION_CREATE);
      return !needed || done_.contains(&step);
    });
    return {std::move(status), std::move(ids_), registered};
  }

 private:
  absl::Status Perform(const Plan::Step& step) {
    if (done_.contains(&step)) return absl::OkStatus();
    if (context_.dry_run()) {
      context_.RecordChange(step.change);
      return absl::OkStatus();
    }
    const Write& write = step.operation;
    Fields parameters = write.parameters;
    for (const auto& [name, symbol] : write.references) {
      if (!ids_.contains(symbol)) return absl::UnavailableError("there is no " + symbol + " yet");
      parameters[name] = ids_.at(symbol);
    }
    absl::StatusOr<Fields> reply = Send(write, parameters);
    const std::string code = cloud::ErrorCode(reply.status());
    if (write.role == Write::Role::kAnyVSwitch &&
        absl::StrContains(code, "VSwitchAvailableIpNotExist")) {
      reply = TryOtherVSwitches(write, parameters, reply.status());
    } else if (write.role == Write::Role::kAddsServers &&
               (absl::StrContains(code, "OverLimit") || code.starts_with("Quota"))) {
      HAWSER_RETURN_IF_ERROR(MakeRoom(step));
      reply = Send(write, parameters);
    }
    HAWSER_RETURN_IF_ERROR(reply.status());
    context_.RecordChange(step.change);
    if (!write.yields.empty()) HAWSER_RETURN_IF_ERROR(KeepId(write.yields, *reply));
    HAWSER_RETURN_IF_ERROR(AwaitJob(write, reply->Text("JobId")));
    done_.insert(&step);
    return absl::OkStatus();
  }

  absl::StatusOr<Fields> Send(const Write& write, const Fields& parameters) const {
    return cluster_.client.Write(context_, write.product, write.action, parameters);
  }

  absl::Status KeepId(const std::string& symbol, const Fields& reply) {
    // An NLB's has a lower-case "b".
    for (const char* field : {"ListenerId", "VServerGroupId", "ServerGroupId", "SecurityGroupId",
                              "LoadBalancerId", "LoadbalancerId"}) {
      if (reply.Text(field).empty()) continue;
      ids_[symbol] = reply.Text(field);
      return absl::OkStatus();
    }
    return absl::UnavailableError("the reply has no id");
  }

  absl::Status MakeRoom(const Plan::Step& addition) {
    for (const Plan::Step& step : plan_.steps) {
      if (step.lane == addition.lane && step.operation.role == Write::Role::kRemovesServers) {
        HAWSER_RETURN_IF_ERROR(Perform(step));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Fields> TryOtherVSwitches(const Write& write, const Fields& parameters,
                                           const absl::Status& full) const {
    HAWSER_ASSIGN_OR_RETURN(
        std::vector<Fields> all,
        cluster_.client.List(context_, Product::kVpc, "DescribeVSwitches",
                             {{"VpcId", cluster_.config.vpc_id}, {"PageSize", "50"}},
                             "VSwitches.VSwitch"));
    std::stable_partition(all.begin(), all.end(), [&](const Fields& each) {
      return absl::c_linear_search(cluster_.config.vswitch_ids, each.Text("VSwitchId"));
    });
    for (const Fields& each : all) {
      const std::string id = each.Text("VSwitchId");
      if (each.Number("AvailableIpAddressCount") == 0 || parameters.Is("VSwitchId", id)) continue;
      return Send(write, parameters.With({{"VSwitchId", id},
                                          {"ClientToken", parameters.Text("ClientToken") + "-2"}}));
    }
    return full;
  }

  absl::Status AwaitJob(const Write& write, const std::string& job) const {
    if (write.yields == kBalancerSymbol && !identity_.classic()) {
      const std::string& id = ids_.at(kBalancerSymbol);
      return Await(context_, id + " is Provisioning", [&]() -> absl::StatusOr<bool> {
        HAWSER_ASSIGN_OR_RETURN(const auto found, ReadBalancer(cluster_, context_, identity_, id));
        if (!found.has_value()) return false;
        if (!found->fields.Is("LoadBalancerStatus", "CreateFailed")) {
          return found->fields.Is("LoadBalancerStatus", "Active");
        }
        return absl::FailedPreconditionError("the cloud failed to create " + id);
      });
    }
    if (job.empty()) return absl::OkStatus();
    return Await(context_, write.action + " is under way", [&]() -> absl::StatusOr<bool> {
      const bool alb = write.product == Product::kAlb;
      HAWSER_ASSIGN_OR_RETURN(
          const Fields reply,
          cluster_.client.Read(context_, write.product, alb ? "ListAsynJobs" : "GetJobStatus",
                               {{alb ? "JobIds.1" : "JobId", job}}));
      const Fields state = alb ? reply.Under("Jobs.1") : reply;
      if (!state.Is("Status", "Failed")) return state.Is("Status", "Succeeded");
      return absl::FailedPreconditionError(absl::StrCat(
          write.action, ": job ", job, " failed ", cloud::ErrorText(state.Text("ErrorMessage"))));
    });
  }

  const Cluster& cluster_;
  sdk::CallContext& context_;
  const Identity& identity_;
  const Plan& plan_;
  StringMap ids_;
  std::set<const Plan::Step*> done_;
};

}  // namespace

Outcome Apply(const Cluster& cluster, sdk::CallContext& context, const Identity& identity,
              const Plan& plan) {
  return Applier(cluster, context, identity, plan).Run();
}

}  // namespace hawser::alibaba::lb
