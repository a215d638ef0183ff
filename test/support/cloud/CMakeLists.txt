hawser_library(hawser_cloud_test_support DEPS hawser_cloud GTest::gmock)
target_compile_definitions(hawser_cloud_test_support PRIVATE
  "HAWSER_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
