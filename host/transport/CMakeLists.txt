hawser_library(hawser_transport DEPS hawser_providers PRIVATE_DEPS gRPC::grpc++)
