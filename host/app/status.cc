#include "host/app/status.h"

#include "hawser/base/version.h"
#include "host/kube/client/rest_api.h"
#include "host/kube/model/timestamp.h"

namespace hawser::host {
namespace {

using nlohmann::json;

json CapabilitiesJson(const pb::Capabilities& capabilities) {
  std::vector<const google::protobuf::FieldDescriptor*> declared;
  pb::Capabilities::GetReflection()->ListFields(capabilities, &declared);
  json names = json::array();
  for (const auto* field : declared) names.push_back(field->name());
  return names;
}

json PluginJson(const Plugin& plugin, bool blind) {
  json entry = {{"name", plugin.name()}, {"up", plugin.health().ok()}, {"blind", blind}};
  if (!plugin.health().ok()) entry["error"] = std::string(plugin.health().message());
  if (const pb::DescribeResponse* description = plugin.description()) {
    entry["implementation"] = description->name();
    entry["version"] = description->version();
    entry["startID"] = description->start_id();
    entry["capabilities"] = CapabilitiesJson(description->capabilities());
  }
  return entry;
}

json ControllerJson(const std::string& name, const RunningController& controller) {
  json problems = json::array();
  for (const auto& [key, problem] : controller.problems().all()) {
    if (problems.size() == kMostProblemsListed) break;
    problems.push_back({{"kind", kube::NamesOf(problem.object.kind).kind},
                        {"name", key},
                        {"reason", problem.reason},
                        {"message", problem.message},
                        {"since", kube::Timestamp(problem.since)}});
  }
  return {{"name", name},
          {"queueDepth", controller.queue().depth()},
          {"problemCount", controller.problems().all().size()},
          {"problems", std::move(problems)}};
}

}  // namespace

json StatusJson(const Replica& replica) {
  json status = {{"version", std::string(Version())}, {"identity", replica.identity},
                 {"leader", replica.holder},          {"leading", replica.manager != nullptr},
                 {"plugins", json::array()},          {"controllers", json::array()}};
  for (PluginId id = 0; id < replica.plugins.size(); ++id) {
    const bool blind = replica.manager != nullptr && replica.manager->blind(id);
    status["plugins"].push_back(PluginJson(*replica.plugins[id], blind));
  }
  if (replica.manager == nullptr) return status;
  for (const auto& [name, controller] : replica.manager->controllers()) {
    status["controllers"].push_back(ControllerJson(name, *controller));
  }
  return status;
}

}  // namespace hawser::host
