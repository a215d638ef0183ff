#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "host/ctl/bundle/archive.h"
#include "host/ctl/bundle/scrubber.h"
#include "host/ctl/commands.h"
#include "host/ctl/plan/fields.h"
#include "host/kube/model/names.h"
#include "host/kube/model/timestamp.h"
#include "host/serving/configz.h"

namespace hawser::host::ctl {
namespace {

// Takes only the members that it names, so a field that Kubernetes adds later stays out.
absl::StatusOr<Json> CollectEvents(ClusterReader& cluster) {
  Json events = Json::array();
  for (const char* kind : {"Node", "Service", "PersistentVolume", "Lease"}) {
    HAWSER_ASSIGN_OR_RETURN(
        const Json items,
        cluster.List({.resource = "events",
                      .query = {{"fieldSelector", absl::StrCat("involvedObject.kind=", kind)}}}));
    for (const Json& item : items) {
      Json event = {{"kind", kind},
                    {"namespace", At(item, {"involvedObject", "namespace"})},
                    {"name", At(item, {"involvedObject", "name"})},
                    {"component", At(item, {"source", "component"})}};
      for (const char* member :
           {"type", "reason", "message", "count", "firstTimestamp", "lastTimestamp"}) {
        event[member] = At(item, {member});
      }
      events.push_back(std::move(event));
    }
  }
  return absl::StatusOr<Json>(absl::in_place, std::move(events));
}

// An annotation may hold anything, so only its name is kept.
absl::StatusOr<Json> DescribeServices(ClusterReader& cluster, Scrubber& scrubber) {
  kube::Store<kube::Service> store;
  HAWSER_RETURN_IF_ERROR(cluster.Fill(kube::kServices, store));
  Json services = Json::object();
  for (const auto& [key, service] : store.objects()) {
    for (const auto [name, value] : service->annotations) scrubber.HideIfSensitive(name, value);
    if (!kube::IsLoadBalancer(*service) && service->finalizers.empty()) continue;
    Json& entry =
        services[key] = {{"type", service->spec.type},
                         {"loadBalancerClass", service->spec.load_balancer_class},
                         {"externalTrafficPolicy", service->spec.external_traffic_policy},
                         {"owner", std::string(service->annotations.Get(kube::kOwnerAnnotation))},
                         {"finalizers", service->finalizers},
                         {"deleting", service->deleting},
                         {"ingress", FieldsOf(*service)["ingress"].value_or("")}};
    for (const auto [name, value] : service->annotations)
      entry["annotationNames"].push_back(std::string(name));
    for (const kube::ServicePort& port : service->spec.ports) {
      entry["ports"].push_back(absl::StrCat(port.port, ":", port.node_port, "/", port.protocol));
    }
  }
  return services;
}

absl::StatusOr<Json> AskHostForJson(Workbench& bench, const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string body, bench.AskHost(path));
  return kube::wire::ParseObject(body);
}

// The files by name, and why any is missing.
struct BundleContent {
  std::map<std::string, std::string> files;
  Json missing = Json::object();
};

absl::StatusOr<BundleContent> CollectBundle(Workbench& bench) {
  HAWSER_ASSIGN_OR_RETURN(ClusterReader* const cluster, bench.Cluster());
  Scrubber scrubber;
  std::map<std::string, absl::StatusOr<Json>> documents;
  documents.emplace("doctor.json", DoctorDocument(bench));
  documents.emplace("status.json", StatusDocument(bench));
  bench.console().Progress("Collecting Events and metrics");
  documents.emplace("events.json", CollectEvents(*cluster));
  documents.emplace("services.json", DescribeServices(*cluster, scrubber));
  documents.emplace("host-status.json", AskHostForJson(bench, "/status"));
  absl::StatusOr<Json> settings = AskHostForJson(bench, "/configz");
  if (!settings.ok() && bench.invocation().names_plugins())
    settings = serving::Configz(bench.options());
  documents.emplace("settings.json", std::move(settings));
  const absl::StatusOr<std::string> metrics = bench.AskHost("/metrics");
  for (const std::string& argument : bench.options().providers.plugin_args)
    scrubber.HideArgument(argument);

  BundleContent content;
  if (metrics.ok()) {
    content.files["metrics.txt"] = scrubber.Scrub(*metrics);
  } else {
    content.missing["metrics.txt"] = std::string(metrics.status().message());
  }
  for (auto& [name, document] : documents) {
    if (document.ok()) {
      scrubber.ScrubStrings(*document);
      content.files[name] = Pretty(*document);
    } else {
      content.missing[name] = std::string(document.status().message());
    }
  }
  if (!documents.at("doctor.json").ok() && !documents.at("status.json").ok()) {
    return documents.at("doctor.json").status();
  }
  scrubber.ScrubStrings(content.missing);
  content.files["about.json"] = Pretty({{"hawserctl", std::string(Version())},
                                        {"time", kube::Timestamp(absl::Now())},
                                        {"missing", content.missing}});
  return content;
}

absl::Status WriteNewFile(const std::string& path, absl::string_view bytes) {
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (fd < 0)
    return absl::ErrnoToStatus(errno,
                               absl::StrCat("cannot create ", path, " (- is standard output)"));
  absl::Status status = WriteAll(fd, bytes);
  if (close(fd) != 0) status.Update(absl::ErrnoToStatus(errno, "cannot write"));
  if (!status.ok()) unlink(path.c_str());
  return Annotate(status, path);
}

void RenderBundle(const Json& summary, Page& page) {
  page.Line({{"Wrote "}, {TextAt(summary, {"file"}), Tone::kStrong}});
  for (const Json& name : At(summary, {"files"})) page.Line({{"  " + TextAt(name, {})}});
  for (const auto& missing : At(summary, {"missing"}).items()) {
    page.Paragraph({{absl::StrCat("  ", missing.key(), " is missing: "), Tone::kNotice}},
                   {TextAt(missing.value(), {})});
  }
}

}  // namespace

absl::StatusOr<int> RunBundle(Workbench& bench) {
  const absl::Time now = absl::Now();
  const std::string folder =
      absl::FormatTime("hawser-bundle-%Y%m%d-%H%M%S", now, absl::UTCTimeZone());
  const std::vector<std::string>& arguments = bench.invocation().arguments;
  const std::string path = arguments.empty() ? folder + ".tar.gz" : arguments.front();
  if (path == "-" && isatty(STDOUT_FILENO) == 1) {
    return absl::InvalidArgumentError(
        "an archive is not written to a terminal; redirect it, and use kubectl exec without -t");
  }
  HAWSER_ASSIGN_OR_RETURN(BundleContent content, CollectBundle(bench));
  Json summary = {{"file", path}, {"missing", content.missing}};
  std::map<std::string, std::string> members;
  for (auto& [name, text] : content.files) {
    summary["files"].push_back(name);
    members[absl::StrCat(folder, "/", name)] = std::move(text);
  }
  HAWSER_ASSIGN_OR_RETURN(const std::string archive, TarGz(members, now));
  if (path == "-") {
    HAWSER_RETURN_IF_ERROR(bench.console().Print(archive));
    return 0;
  }
  HAWSER_RETURN_IF_ERROR(WriteNewFile(path, archive));
  HAWSER_RETURN_IF_ERROR(Show(bench, summary, RenderBundle));
  return 0;
}

}  // namespace hawser::host::ctl
