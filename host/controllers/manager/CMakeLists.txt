hawser_library(hawser_manager
  DEPS hawser_lifecycle_controller hawser_node_controller hawser_route_controller
       hawser_service_controller)
