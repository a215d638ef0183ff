file(GLOB protos RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS hawser/cloudprovider/v1/*.proto)

# The messages are apart from the stubs, so that only the few files that speak gRPC parse its headers.
hawser_protos(hawser_proto ROOT "${CMAKE_CURRENT_SOURCE_DIR}" FILES ${protos})
hawser_protos(hawser_proto_grpc GRPC ROOT "${CMAKE_CURRENT_SOURCE_DIR}"
  FILES hawser/cloudprovider/v1/cloud_provider.proto)
target_link_libraries(hawser_proto_grpc PUBLIC hawser_proto)
