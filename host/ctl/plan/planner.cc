#include "host/ctl/plan/planner.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/ctl/page.h"

namespace hawser::host::ctl {
namespace {

// Long enough for several rounds of "update the object, then ask again", and too short for the
// retry of any failure.
constexpr absl::Duration kStage = absl::Milliseconds(90);

}  // namespace

Planner::Planner(Executor& real, ClusterCopy& copy, const std::vector<Plugin*>& plugins,
                 std::function<void(std::string)> progress)
    : copy_(copy), progress_(std::move(progress)), clock_(real) {
  for (Plugin* plugin : plugins) {
    plugins_.push_back(std::make_unique<DryRunPlugin>(clock_, *plugin, ledger_, [this] {
      ++answers_;
      ShowProgress();
    }));
  }
}

void Planner::ShowProgress() const {
  progress_(absl::StrCat("Planning ", stage_, ": ", Count(answers_, "answer"), " from plugins"));
}

// Routes and load balancers follow from Nodes. With Nodes settled first, each is planned once, for
// the state that the host would end in, and not for the states on the way.
Task<absl::Status> Planner::Run(ManagerSettings settings, absl::Time deadline) {
  settings.providers.sight_period = absl::Hours(1);
  ManagerSettings later{.providers = settings.providers,
                        .service = std::exchange(settings.service, std::nullopt),
                        .route = std::exchange(settings.route, std::nullopt)};
  // A Node that is joining is first checked in the second pass.
  if (settings.lifecycle.has_value()) settings.lifecycle->period = kStage;
  if (later.service.has_value()) later.service->drift = {.period = absl::ZeroDuration()};
  if (later.route.has_value()) later.route->drift = {.period = absl::ZeroDuration()};

  stage_ = "Nodes";
  HAWSER_CO_RETURN_IF_ERROR(co_await RunControllers(std::move(settings), deadline));
  if (!later.service.has_value() && !later.route.has_value()) co_return absl::OkStatus();
  stage_ = "routes and load balancers";
  co_return co_await RunControllers(std::move(later), deadline);
}

std::function<void()> Planner::ListOnce(std::function<Future<absl::Status>()>& list) {
  return [this, &list] {
    if (list == nullptr) return;
    // A failure reaches the controller as the store's health.
    clock_.Track(Awaiting(std::exchange(list, nullptr)())).Then([](const absl::Status&) {});
  };
}

Task<absl::Status> Planner::RunControllers(ManagerSettings settings, absl::Time deadline) {
  ShowProgress();
  std::vector<Plugin*> plugins;
  for (const auto& plugin : plugins_) plugins.push_back(plugin.get());
  ManagedCluster cluster{.nodes = copy_.nodes,
                         .service_inputs = {.services = copy_.services,
                                            .slices = copy_.slices,
                                            .watch_slices = ListOnce(copy_.list_slices),
                                            .pods = copy_.pods,
                                            .watch_pods = ListOnce(copy_.list_pods),
                                            .config_maps = sandbox_},
                         .api = [this](auto) -> kube::Api& { return sandbox_; },
                         .events = [this](auto, auto) -> kube::EventRecorder& { return sandbox_; },
                         .volumes = &copy_.volumes};
  const Manager manager(clock_, std::move(cluster), plugins, std::move(settings));
  HAWSER_CO_RETURN_IF_ERROR(co_await clock_.RunFor(kStage, deadline));
  for (const auto& [name, controller] : manager.controllers()) {
    for (const auto& [key, problem] : controller->problems().all()) {
      sandbox_.NoteProblem(problem.object, problem.reason, problem.message);
    }
  }
  co_return absl::OkStatus();
}

}  // namespace hawser::host::ctl
