#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "host/kube/model/config_maps.h"

namespace hawser::host {

struct FakeConfigMaps final : kube::ConfigMaps {
  Task<absl::StatusOr<std::optional<kube::StringMap>>> Get(std::string ns,
                                                           std::string name) override {
    const auto found = data.find({ns, name});
    co_return found == data.end() ? std::nullopt : std::optional(found->second);
  }
  Task<absl::Status> Create(std::string ns, std::string name, kube::StringMap entries) override {
    const bool created = data.try_emplace({ns, name}, std::move(entries)).second;
    co_return created ? absl::OkStatus() : absl::AlreadyExistsError(name);
  }

  std::map<std::pair<std::string, std::string>, kube::StringMap> data;
};

}  // namespace hawser::host
