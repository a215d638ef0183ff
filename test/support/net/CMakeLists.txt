hawser_library(hawser_test_net DEPS hawser_base OpenSSL::SSL)
