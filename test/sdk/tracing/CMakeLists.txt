hawser_test(tracing_test DEPS hawser_tracing)
