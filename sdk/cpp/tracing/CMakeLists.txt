hawser_library(hawser_tracing DEPS hawser_base hawser_http PRIVATE_DEPS protobuf::libprotobuf)
