hawser_test(http_test DEPS hawser_http hawser_test_net)
