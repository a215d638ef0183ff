#include "host/election/handover.h"

#include <algorithm>

#include "nlohmann/json.hpp"

#include "host/kube/wire/json.h"

namespace hawser::election {
namespace {

std::set<std::string> NamesAt(const nlohmann::json& object, const char* member) {
  std::set<std::string> names;
  for (const nlohmann::json& name : kube::wire::At(object, {member})) {
    if (name.is_string()) names.insert(name.get<std::string>());
  }
  return names;
}

}  // namespace

Handover CallForSuccessor(const std::string& identity, const Fitness& fitness,
                          const Handover& present) {
  if (fitness.failing.empty()) return {};
  const Handover answered{identity, fitness.working, fitness.failing, present.to};
  return answered == present ? answered : Handover{identity, fitness.working, fitness.failing, ""};
}

bool ShouldOffer(const Handover& call, absl::string_view holder, const Fitness& fitness) {
  const auto has = [&fitness](const std::string& name) { return fitness.steady.contains(name); };
  return !holder.empty() && call.from == holder && call.to.empty() &&
         std::all_of(call.working.begin(), call.working.end(), has) &&
         std::any_of(call.failing.begin(), call.failing.end(), has);
}

std::string EncodeHandover(const Handover& handover) {
  nlohmann::json object = {
      {"from", handover.from}, {"working", handover.working}, {"failing", handover.failing}};
  if (!handover.to.empty()) object["to"] = handover.to;
  return kube::wire::Dump(object);
}

Handover DecodeHandover(absl::string_view text) {
  const absl::StatusOr<nlohmann::json> object = kube::wire::ParseObject(text);
  if (!object.ok()) return {};
  return {.from = kube::wire::TextAt(*object, {"from"}),
          .working = NamesAt(*object, "working"),
          .failing = NamesAt(*object, "failing"),
          .to = kube::wire::TextAt(*object, {"to"})};
}

}  // namespace hawser::election
