#include "absl/algorithm/container.h"

#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

class Sweeper {
 public:
  Sweeper(const Goal& goal, const Observed& seen, Plan& plan)
      : goal_(goal), names_(goal.names), seen_(seen), plan_(plan) {
    if (!goal.spec.has_value()) return;
    const Check check = names_.CheckFor(*goal.spec);
    const Link backend = names_.BackendFor(*goal.spec);
    wanted_ = {backend.Key(), check.link.Key(), check.firewall.Key()};
    // By the time of the sweep, these two use only what is wanted.
    no_users_ = {backend.Key(), names_.Rule().Key()};
  }

  void Run() {
    if (!goal_.spec.has_value()) SweepFrontend();
    for (const Kind kind : goal_.kinds) SweepOwn(kind);
    const bool let_go =
        !goal_.spec.has_value() || absl::c_any_of(plan_.steps, [](const Plan::Step& step) {
          return step.operation.shared && step.operation.method != "insert";
        });
    // Without the listings, only an attempt can tell, and a settled Service must make none.
    if (!seen_.users_known && !let_go) return;
    for (const Kind kind : goal_.kinds) SweepShared(kind);
  }

 private:
  // Null if it is absent or wanted.
  Plan::Step* Drop(const Link& link) {
    if (!seen_[link].exists() || wanted_.contains(link.Key())) return nullptr;
    no_users_.insert(link.Key());
    return &AddWrite(plan_, "delete", link).After(kFirewallLane);
  }

  // Returns whether it is gone afterwards.
  bool DropShared(const Link& link) {
    const auto users = seen_.users.find(link.Key());
    if (users != seen_.users.end() && !cloud::Minus(users->second, no_users_).empty()) return false;
    if (Plan::Step* step = Drop(link)) step->operation.shared = true;
    return !wanted_.contains(link.Key());
  }

  void SweepFrontend() {
    const JsonView rule = seen_[names_.Rule()];
    // ingress-gce gives its rule and its address the same name.
    if (!IsForeignRule(rule)) {
      if (Plan::Step* step = Drop(names_.Rule())) {
        step->Field("IPAddress", rule["IPAddress"].Text(), "").InterruptsTraffic().ChangesAddress();
      }
      Drop(names_.Address());
    }
    Drop(names_.TrafficFirewall());
    Drop(names_.TrafficFirewall("-deny"));
  }

  void SweepOwn(Kind kind) {
    Plan::Step* backend = Drop(names_.OwnBackend(kind));
    // A removal deals with what is shared in a later pass, which sees that this has gone.
    if (backend != nullptr) backend->operation.shared = goal_.spec.has_value();
    Drop(names_.OwnCheck(kind).link);
    Drop(names_.OwnCheck(kind).firewall);
    if (kind == Kind::kInternal) Drop(names_.OldFirewall());
  }

  void SweepShared(Kind kind) {
    if (kind == Kind::kInternal) {
      for (const Link& backend : names_.SharedBackends()) DropShared(backend);
    }
    const Check check = names_.SharedCheck(kind);
    if (Plan::Step* step = DropShared(check.link) ? Drop(check.firewall) : nullptr) {
      step->operation.shared = true;
      step->operation.unless_kept = check.link.Key();
    }
    if (kind == Kind::kInternal && goal_.Removes(kind)) {
      for (const Link& group : seen_.groups) DropShared(group);
    }
  }

  const Goal& goal_;
  const Names& names_;
  const Observed& seen_;
  Plan& plan_;
  StringSet wanted_;
  StringSet no_users_;
};

}  // namespace

void Sweep(const Goal& goal, const Observed& seen, Plan& plan) { Sweeper(goal, seen, plan).Run(); }

}  // namespace hawser::gcp::lb
