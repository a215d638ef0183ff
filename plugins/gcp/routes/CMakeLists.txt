hawser_library(hawser_gcp_routes DEPS hawser_gcp_instances PRIVATE_DEPS re2::re2)
