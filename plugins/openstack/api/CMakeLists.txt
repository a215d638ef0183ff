hawser_library(hawser_openstack_api DEPS hawser_openstack_config PRIVATE_DEPS re2::re2)
