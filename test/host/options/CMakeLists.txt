hawser_test(options_test DEPS hawser_options)
set_source_files_properties(options_test.cc PROPERTIES
  COMPILE_DEFINITIONS "HAWSER_FLAGS_PAGE=\"${PROJECT_SOURCE_DIR}/docs/flags.md\"")
