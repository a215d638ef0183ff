hawser_test(ctl_test DEPS hawser_ctl hawser_host_fakes)
