hawser_library(hawser_app
  DEPS hawser_election hawser_kube_cluster hawser_manager hawser_options hawser_serving
       hawser_transport)
hawser_program(hawser DEPS hawser_app hawser_tracing)
