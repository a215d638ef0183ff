hawser_library(hawser_openstack_config DEPS hawser_cloud PRIVATE_DEPS re2::re2)
