hawser_library(hawser_ctl RECURSE
  DEPS hawser_app hawser_kube_client hawser_kube_watch
  PRIVATE_DEPS re2::re2 ZLIB::ZLIB)
hawser_program(hawserctl LINKS kubectl-hawser kubectl_complete-hawser DEPS hawser_ctl)
