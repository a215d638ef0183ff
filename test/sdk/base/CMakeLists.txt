hawser_test(base_test DEPS hawser_base protobuf::libprotobuf)
