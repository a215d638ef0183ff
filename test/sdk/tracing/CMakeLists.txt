hawser_test(tracing_test DEPS hawser_tracing)
target_compile_options(tracing_test PRIVATE -Wno-macro-redefined)
