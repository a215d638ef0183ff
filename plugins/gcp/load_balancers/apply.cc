#include "plugins/gcp/load_balancers/apply.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "plugins/gcp/api/errors.h"
#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

using Guards = std::vector<cloud::KeyedMutex::Guard>;

// What a Shared VPC's administrator must run in place of a write to a firewall rule.
std::string GcloudCommand(const Write& write) {
  const JsonView body(write.body);
  const char* verb = write.method == "insert"  ? "create"
                     : write.method == "patch" ? "update"
                                               : "delete";
  std::string command =
      absl::StrCat("gcloud compute firewall-rules ", verb, " ", write.target.name);
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) absl::StrAppend(&command, " --", flag, " ", value);
  };
  add("project", write.target.project);
  add("network", NameOf(body["network"].Text()));
  for (const JsonView entry : body["allowed"].Items()) {
    const std::string protocol = entry["IPProtocol"].Text() + ":";
    add("allow", protocol + absl::StrJoin(entry["ports"].Texts(), "," + protocol));
  }
  if (body["denied"].exists() && write.method == "insert") add("action", "deny --rules all");
  add("source-ranges", absl::StrJoin(body["sourceRanges"].Texts(), ","));
  add("destination-ranges", absl::StrJoin(body["destinationRanges"].Texts(), ","));
  add("target-tags", absl::StrJoin(body["targetTags"].Texts(), ","));
  if (body["priority"].exists()) add("priority", cloud::DumpJson(body["priority"].json()));
  if (const std::string text = body["description"].Text(); !text.empty()) {
    add("description", absl::StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'"));
  }
  return command;
}

// The instance that `status` blames for being in another load-balanced group, if it does.
std::optional<Link> InstanceInOtherGroup(const absl::Status& status) {
  const absl::string_view message = status.message();
  if (cloud::ErrorCode(status) != "INSTANCE_IN_MULTIPLE_LOAD_BALANCED_IGS" &&
      !absl::StrContains(message, "at most one load-balanced instance group")) {
    return std::nullopt;
  }
  for (const absl::string_view quoted : absl::StrSplit(message, '\'')) {
    std::optional<Link> link = Link::Parse(quoted);
    if (link.has_value() && link->collection == "instances") return link;
  }
  return std::nullopt;
}

class Applier {
 public:
  Applier(sdk::CallContext& context, const Goal& goal, const Plan& plan, Guards guards)
      : context_(context), goal_(goal), plan_(plan), guards_(std::move(guards)), ip_(plan.ip) {}

  absl::Status Run() {
    const Plan::Step* last_shared = nullptr;
    for (const Plan::Step& step : plan_.steps) {
      if (step.operation.shared) last_shared = &step;
    }
    return cloud::RunPlan(context_, plan_, [&](const Plan::Step& step) {
      const absl::Status status = RunStep(step);
      if (&step == last_shared) guards_.clear();
      return status;
    });
  }

  [[nodiscard]] std::string ip() const { return ip_ == kNewAddress ? "" : ip_; }
  [[nodiscard]] const absl::Status& refusal_in_place() const { return refusal_in_place_; }

 private:
  absl::Status RunStep(const Plan::Step& step) {
    Action action = step.operation;
    if (kept_.contains(action.unless_kept)) return absl::OkStatus();
    if (ip_ != plan_.ip) FillInAddress(action.body);
    absl::Status status = cloud::MakeChange(context_, step.change, [&] { return Send(action); });
    if (status.ok()) return LearnAddress(action);
    if (action.shared && action.method == "delete" && IsInUse(status) &&
        action.target.name != goal_.names.Rule().name) {
      kept_.insert(action.target.Key());
      return absl::OkStatus();
    }
    if (absl::IsPermissionDenied(status) && action.target.collection == "firewalls" &&
        goal_.cluster.shared_vpc()) {
      context_.AddEvent(
          "LoadBalancerManualChange",
          "Firewall change required by security admin: `" + GcloudCommand(action) + "`");
      return absl::OkStatus();
    }
    if (action.in_place && (absl::IsPermissionDenied(status) || absl::IsInvalidArgument(status))) {
      refusal_in_place_ = status;
    }
    return status;
  }

  // One instance that another load balancer has claimed must not keep traffic from the rest.
  absl::Status Send(Write write) {
    const Compute& compute = goal_.cluster.compute;
    for (;;) {
      absl::Status status = compute.Perform(context_, write);
      const std::optional<Link> claimed = InstanceInOtherGroup(status);
      if (!claimed.has_value() || !left_out_.insert(claimed->Key()).second) return status;
      context_.AddWarning("NodesLeftOut", absl::StrCat("Instance ", claimed->name,
                                                       " gets no traffic, since it is "
                                                       "in another load-balanced instance group"));
      const Json entry = {
          {"instance",
           goal_.cluster.Zonal(claimed->Place(), "instances", claimed->name).Reference()}};
      if (write.method == "addInstances") {
        std::erase(write.body["instances"].get_ref<Json::array_t&>(), entry);
        if (write.body["instances"].empty()) return absl::OkStatus();
        continue;
      }
      // Our group was not load-balanced until this write, so it took the instance in.
      cloud::Plan<Write> removal;
      const auto& step = AddWrite(removal, "removeInstances", goal_.names.Group(claimed->Place()),
                                  {{"instances", Json::array({entry})}})
                             .Field("instances", claimed->name, "");
      HAWSER_RETURN_IF_ERROR(cloud::MakeChange(
          context_, step.change, [&] { return compute.Perform(context_, step.operation); }));
    }
  }

  absl::Status LearnAddress(const Action& action) {
    if (context_.dry_run() || ip_ != kNewAddress || action.method != "insert" ||
        action.target != goal_.names.Rule()) {
      return absl::OkStatus();
    }
    HAWSER_ASSIGN_OR_RETURN(const Json rule, goal_.cluster.compute.Get(context_, action.target));
    HAWSER_ASSIGN_OR_RETURN(ip_, JsonView(rule).RequiredText("IPAddress"));
    return absl::OkStatus();
  }

  void FillInAddress(Json& body) const {
    if (JsonView(body)["description"].Text() == goal_.names.FirewallDescription(kNewAddress)) {
      body["description"] = goal_.names.FirewallDescription(ip_);
    }
    if (absl::c_linear_search(JsonView(body)["destinationRanges"].Texts(), kNewAddress)) {
      body["destinationRanges"] = Json::array({ip_});
    }
  }

  sdk::CallContext& context_;
  const Goal& goal_;
  const Plan& plan_;
  Guards guards_;
  std::string ip_;
  // The keys of shared resources that turned out to be in use, and of instances that were refused.
  StringSet kept_;
  StringSet left_out_;
  absl::Status refusal_in_place_;
};

absl::StatusOr<Plan> MakePlan(const sdk::CallContext& context, const Goal& goal) {
  HAWSER_ASSIGN_OR_RETURN(const Observed seen, Observe(context, goal));
  return Diff(goal, seen);
}

}  // namespace

absl::StatusOr<std::string> Converge(sdk::CallContext& context, Goal goal,
                                     cloud::KeyedMutex& locks) {
  for (;; goal.in_place = false) {
    HAWSER_ASSIGN_OR_RETURN(Plan plan, MakePlan(context, goal));
    const auto needs_lock = [&plan] {
      return absl::c_any_of(plan.steps,
                            [](const Plan::Step& step) { return step.operation.shared; });
    };
    Guards guards;
    if (!context.dry_run() && needs_lock()) {
      for (const Kind kind : goal.kinds) {
        HAWSER_ASSIGN_OR_RETURN(auto guard, locks.Lock(context, NamesOf(kind).finalizer));
        guards.push_back(std::move(guard));
      }
      HAWSER_ASSIGN_OR_RETURN(plan, MakePlan(context, goal));
      if (!needs_lock()) guards.clear();
    }
    Applier applier(context, goal, plan, std::move(guards));
    const absl::Status status = applier.Run();
    if (status.ok()) return applier.ip();
    if (applier.refusal_in_place().ok()) return status;
    context.AddWarning("ForwardingRuleReplaced",
                       absl::StrCat("The forwarding rule is made again, at the same address, since "
                                    "the change was refused in place: ",
                                    applier.refusal_in_place().message()));
  }
}

}  // namespace hawser::gcp::lb
