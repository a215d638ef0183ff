hawser_library(hawser_server RECURSE
  DEPS hawser_base hawser_proto
  PRIVATE_DEPS hawser_tracing gRPC::grpc++)
