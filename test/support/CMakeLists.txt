hawser_library(hawser_test_support DEPS hawser_base GTest::gmock)
