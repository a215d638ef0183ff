hawser_test(base_test DEPS hawser_base protobuf::libprotobuf)
target_compile_options(base_test PRIVATE -Wno-macro-redefined)
