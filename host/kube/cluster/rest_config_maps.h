#pragma once

#include "host/kube/client/rest_client.h"
#include "host/kube/model/config_maps.h"

namespace hawser::kube {

class RestConfigMaps final : public ConfigMaps {
 public:
  explicit RestConfigMaps(RestClient& client) : client_(client) {}

  Task<absl::StatusOr<std::optional<StringMap>>> Get(std::string ns, std::string name) override;
  Task<absl::Status> Create(std::string ns, std::string name, StringMap data) override;

 private:
  RestClient& client_;
};

}  // namespace hawser::kube
