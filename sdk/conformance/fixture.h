// What the user knows about the cloud behind the plugin. docs/conformance.md describes the file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/conformance/protocol.h"

namespace hawser::conformance {

struct Fixture {
  struct Volume {
    pb::Volume volume;
    bool absent = false;
    std::vector<std::string> zones;
    std::string region;
  };

  std::string cluster_name = "kubernetes";
  // Each as the plugin should answer for it. An empty field is not compared.
  std::vector<pb::Instance> instances;
  std::string absent_provider_id;  // Each # stands for a digit.
  std::string malformed_provider_id;

  std::string load_balancer_class;
  std::map<std::string, std::string> annotations;
  std::map<std::string, std::string> invalid_annotations;
  int port = 8080;
  std::vector<pb::Endpoint> endpoints;

  // None, or at least two of IPv4.
  std::vector<std::string> route_cidrs;
  std::string ipv6_route_cidr;

  std::vector<Volume> volumes;

  std::string list_resources;
  std::string begin_outage;
  std::string end_outage;

  [[nodiscard]] std::vector<pb::Instance> InState(pb::InstanceState state) const;
  // Every destination that the harness may route.
  [[nodiscard]] std::vector<std::string> AllRouteCidrs() const;
  // Differs for each index below `MostAbsentIds()`.
  [[nodiscard]] std::string AbsentProviderId(int index) const;
  [[nodiscard]] int MostAbsentIds() const;
};

// The error names the file, and gives every mistake with its line.
absl::StatusOr<Fixture> LoadFixture(const std::string& path);

}  // namespace hawser::conformance
