hawser_library(hawser_conformance RECURSE DEPS hawser_base hawser_proto PRIVATE_DEPS gRPC::grpc++)
hawser_program(hawser-conformance DEPS hawser_conformance)
