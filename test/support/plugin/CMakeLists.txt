hawser_library(hawser_plugin_test_support
  DEPS hawser_server GTest::gmock
  PRIVATE_DEPS gRPC::grpc++)
