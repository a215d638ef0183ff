#pragma once

#include "host/controllers/common/controller.h"

namespace hawser::host {

// Warns of Nodes that would get a route, but that nobody has given a pod CIDR.
class MissingPodCidrs {
 public:
  MissingPodCidrs(const ControllerContext& context, Problems& problems);

 private:
  void Look();

  const ControllerContext context_;
  Problems& problems_;
  Timer timer_;
};

}  // namespace hawser::host
