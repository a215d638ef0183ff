// cloud-provider-gcp's own flags, under their old names.
#pragma once

#include <set>
#include <string>

#include "hawser/base/flags.h"

namespace hawser::gcp {

struct Flags {
  // This must outlive the parsing of `flags`.
  void AddTo(FlagSet& flags);

  std::set<std::string> health_check_sources = {"130.211.0.0/22", "209.85.152.0/22",
                                                "209.85.204.0/22", "35.191.0.0/16"};
  bool multi_project = false;
  bool leave_new_external = false;
  bool resource_annotations = false;
  bool deny_firewall = false;
  bool remove_deny_firewall = false;
};

}  // namespace hawser::gcp
