hawser_add_subdirectories(.)
hawser_library(hawser_gcp
  DEPS hawser_gcp_credentials hawser_gcp_endpoint_groups hawser_gcp_load_balancers
       hawser_gcp_routes hawser_gcp_volumes)
hawser_program(hawser-gcp LINKS hawser-gce DEPS hawser_gcp)
