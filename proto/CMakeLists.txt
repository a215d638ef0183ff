file(GLOB protos RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS hawser/cloudprovider/v1/*.proto)

# Messages only. Host and SDK call gRPC's generic interface, each in a file or two, which keeps its
# slow headers out of everything else.
hawser_protos(hawser_proto ROOT "${CMAKE_CURRENT_SOURCE_DIR}" FILES ${protos})
