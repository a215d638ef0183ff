// Whether a Node is deleted: the one act that cannot be undone. Pure.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "host/controllers/common/patch.h"
#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// What one candidate plugin has just said of the Node, and how far it can be believed.
struct Testimony {
  std::string plugin;
  pb::InstanceState state = pb::INSTANCE_STATE_UNSPECIFIED;
  // The same call found another Node with this one's region label.
  bool witnessed = false;
  // Its present process has found some instance.
  bool finds_others = false;
  // How long its present process, having once found this instance, has missed it since.
  absl::Duration missed_for = absl::ZeroDuration();
  // Not OK if it is blind, or cannot show that it is not.
  absl::Status sight;
};

struct Case {
  std::vector<Testimony> testimonies;  // One from each candidate.
  // A plugin that has never been described might know the instance.
  bool undescribed_candidate = false;
  absl::Time now;  // On the wall clock.
  absl::Duration grace;
};

struct Verdict {
  enum class Kind : uint8_t {
    kKeep,
    kShutDown,  // It gets the shutdown taint.
    kDelete,
    kBlocked,  // The instance looks gone, but that is not proof enough.
  };
  Kind kind = Kind::kKeep;
  std::string why;  // For kBlocked.
};

Verdict Decide(const kube::Node& node, const Case& facts);

// Adds or removes the shutdown taint and, with `out_of_service`, that taint along with it.
Patch PlanShutdownTaint(const kube::Node& node, bool wanted, bool out_of_service = false);

}  // namespace hawser::host
