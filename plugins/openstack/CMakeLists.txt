hawser_add_subdirectories(.)
hawser_library(hawser_openstack
  DEPS hawser_openstack_instances hawser_openstack_load_balancers hawser_openstack_routes
       hawser_openstack_volumes)
hawser_program(hawser-openstack DEPS hawser_openstack)
