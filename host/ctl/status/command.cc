#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"
#include "host/app/status.h"
#include "host/ctl/commands.h"
#include "host/ctl/status/summary.h"
#include "host/kube/model/timestamp.h"

namespace hawser::host::ctl {
namespace {

constexpr absl::Duration kWatchPeriod = absl::Seconds(1);
// Events are a list, and the host may be a kubectl exec away.
constexpr absl::Duration kCostlyPeriod = absl::Seconds(5);

// Gathers the observations. It keeps them between the rounds of --watch.
class StatusSource {
 public:
  StatusSource(Workbench& bench, ClusterReader& cluster) : bench_(bench), cluster_(cluster) {}

  absl::Status List() {
    bench_.console().Progress("Reading the cluster");
    // The Pod's flags name the Lease. If there is no Pod, asking the host says so.
    if (!bench_.has_plugins()) bench_.Pod().IgnoreError();
    HAWSER_RETURN_IF_ERROR(cluster_.Fill(kube::kNodes, nodes_));
    return serves_services() ? cluster_.Fill(kube::kServices, services_) : absl::OkStatus();
  }

  void Follow() {
    Follow(kube::kNodes, nodes_);
    if (serves_services()) Follow(kube::kServices, services_);
  }

  Json Look() {
    Json notes = Json::array();
    const Json leader = ReadLeader(notes);
    const absl::Time now = bench_.loop().executor().Now();
    if (now >= costly_due_ || leader != leader_) {
      if (!leader_.is_null() && leader != leader_ && !bench_.has_plugins())
        bench_.Pod(/*refresh=*/true).IgnoreError();
      costly_notes_ = Json::array();
      ReadWarnings();
      ReadHost();
      costly_due_ = bench_.loop().executor().Now() + kCostlyPeriod;
    }
    leader_ = leader;
    for (const Json& note : costly_notes_) notes.push_back(note);
    if (!nodes_.health().ok())
      notes.push_back(absl::StrCat("This may be stale: ", nodes_.health().message()));
    return Summarize({nodes_, services_, leader, warnings_, host_, std::move(notes)});
  }

 private:
  [[nodiscard]] bool serves_services() const {
    return bench_.options().controllers.enabled(Controller::kService);
  }

  template <typename T>
  void Follow(kube::Collection collection, kube::Store<T>& store) {
    informers_.push_back(std::make_unique<kube::Informer>(
        cluster_.client(), collection, std::make_unique<kube::StoreCache<T>>(store), 0));
  }

  Json ReadLeader(Json& notes) {
    const ElectionOptions& election = bench_.options().election;
    if (!election.enabled) return {{"state", "off"}};
    const std::string key = absl::StrCat(election.lease_namespace, "/", election.lease_name);
    const absl::StatusOr<Json> lease =
        GetLease(cluster_, election.lease_namespace, election.lease_name);
    if (lease.ok()) return LeaderJson(key, *lease, absl::Now());
    if (absl::IsNotFound(lease.status())) return LeaderJson(key, nullptr, absl::Now());
    notes.push_back(absl::StrCat("The Lease cannot be read: ", lease.status().message()));
    return {{"lease", key}, {"state", "unknown"}};
  }

  void ReadWarnings() {
    warnings_ = Json::array();
    warnings_status_ = absl::OkStatus();
    for (const char* kind : {"Node", "Service"}) {
      absl::StatusOr<Json> events = cluster_.List(
          {.resource = "events",
           .query = {{"fieldSelector", absl::StrCat("type=Warning,involvedObject.kind=", kind)}}});
      warnings_status_ = events.status();
      if (!events.ok()) return;
      for (Json& event : *events) warnings_.push_back(std::move(event));
    }
  }

  void ReadHost() {
    if (leader_.is_null()) bench_.console().Progress("Asking the host");
    const absl::StatusOr<std::string> body = bench_.AskHost("/status");
    const absl::StatusOr<Json> status = body.ok() ? kube::wire::ParseObject(*body) : body.status();
    host_ = status.ok() ? *status : PluginsFromSockets();
    if (FlagAt(host_, {"leading"})) return;
    costly_notes_.push_back(
        status.ok()
            ? "The host that was asked is a standby, so problems are read from the objects"
            : absl::StrCat("The host was not asked, so problems are read from the objects: ",
                           status.status().message()));
    if (!warnings_status_.ok()) {
      costly_notes_.push_back(absl::StrCat("Reasons may be missing: ", warnings_status_.message()));
    }
  }

  // A plugin that we started ourselves would say nothing about the host's.
  Json PluginsFromSockets() {
    if (!bench_.has_plugins() || bench_.starts_plugin()) return nullptr;
    const absl::StatusOr<std::vector<Plugin*>> plugins = bench_.Plugins(absl::Seconds(1));
    if (!plugins.ok()) return nullptr;
    return {{"plugins", StatusJson({.plugins = *plugins})["plugins"]}};
  }

  Workbench& bench_;
  ClusterReader& cluster_;
  kube::Store<kube::Node> nodes_;
  kube::Store<kube::Service> services_;
  std::vector<std::unique_ptr<kube::Informer>> informers_;
  Json leader_;
  Json warnings_;
  absl::Status warnings_status_;
  Json host_;
  Json costly_notes_;
  absl::Time costly_due_ = absl::InfinitePast();
};

void RenderStatus(const Json& status, Page& page) { RenderStatusAt(status, absl::Now(), page); }

// A terminal is redrawn. Anything else gets each new state after the last.
absl::Status WatchStatus(Workbench& bench, StatusSource& source) {
  Console& console = bench.console();
  source.Follow();
  for (Json shown;;) {
    const Json status = source.Look();
    const bool changed = std::exchange(shown, status) != status;
    Page page = console.NewPage();
    page.Line({{kube::Timestamp(absl::Now()), Tone::kFaint}});
    RenderStatus(status, page);
    if (bench.invocation().json) {
      if (changed) HAWSER_RETURN_IF_ERROR(console.Print(kube::wire::Dump(status) + "\n"));
    } else if (console.interactive()) {
      HAWSER_RETURN_IF_ERROR(console.Redraw(page));
    } else if (changed) {
      HAWSER_RETURN_IF_ERROR(console.Print(page.text() + "\n"));
    }
    bench.loop().Await(Sleep(bench.loop().executor(), kWatchPeriod));
  }
}

}  // namespace

absl::StatusOr<Json> StatusDocument(Workbench& bench) {
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, bench.Cluster());
  StatusSource source(bench, *cluster);
  HAWSER_RETURN_IF_ERROR(source.List());
  return source.Look();
}

absl::StatusOr<int> RunStatus(Workbench& bench) {
  if (!bench.invocation().watch) {
    HAWSER_ASSIGN_OR_RETURN(const Json status, StatusDocument(bench));
    HAWSER_RETURN_IF_ERROR(Show(bench, status, RenderStatus));
    return 0;
  }
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, bench.Cluster());
  StatusSource source(bench, *cluster);
  HAWSER_RETURN_IF_ERROR(source.List());
  return WatchStatus(bench, source);
}

}  // namespace hawser::host::ctl
