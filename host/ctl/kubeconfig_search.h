#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "host/kube/config/config.h"

namespace hawser::host::ctl {

struct KubeconfigSearch {
  std::string flag;      // --kubeconfig
  std::string master;    // --master
  std::string context;   // --context
  std::string variable;  // $KUBECONFIG
  std::string home;
};

// As kubectl does: the flag's file; else the variable's files, merged; else ~/.kube/config; else
// the Pod's service account. It never falls back on localhost.
absl::StatusOr<kube::Config> FindKubeconfig(const KubeconfigSearch& search);

}  // namespace hawser::host::ctl
