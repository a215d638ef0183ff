hawser_test(serving_test DEPS hawser_serving)
