hawser_test(serving_test DEPS hawser_serving)
target_compile_options(serving_test PRIVATE -Wno-macro-redefined)
