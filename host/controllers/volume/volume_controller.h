#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"

#include "host/controllers/common/controller.h"
#include "host/controllers/volume/locate.h"

namespace hawser::host {

// Gives PersistentVolumes the zone and region of their disks, as labels and as node affinity.
class VolumeController final : public RunningController {
 public:
  using Volumes = kube::Store<kube::PersistentVolume>;

  // REQUIRES: `volumes` is synced.
  VolumeController(const ControllerContext& context, Volumes* volumes);

  [[nodiscard]] const WorkQueue& queue() const override { return queue_; }
  [[nodiscard]] const Problems& problems() const override { return problems_; }

 private:
  void VolumeChanged(const Volumes::Ptr& before, const Volumes::Ptr& after);
  [[nodiscard]] WorkQueue::Lane LaneOf(const std::string& name) const;
  Task<Next> Reconcile(std::string name);
  Task<absl::Status> Label(Volumes::Ptr volume, const VolumeAnswer& answer);
  void Warn(const kube::PersistentVolume& volume, absl::string_view why);

  const ControllerContext context_;
  Volumes& volumes_;
  Problems problems_;
  // Volumes that have all that their plugin can give, such as a disk with no zone.
  absl::flat_hash_set<std::string> settled_;
  WorkQueue queue_;
  std::vector<Subscription> subscriptions_;
};

}  // namespace hawser::host
