hawser_library(hawser_election
  DEPS hawser_kube_client hawser_kube_config
  PRIVATE_DEPS hawser_kube_events)
