hawser_library(hawser_base
  DEPS Threads::Threads yaml-cpp nlohmann_json::nlohmann_json
       absl::any_invocable absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::hash
       absl::random_random absl::status absl::statusor absl::str_format absl::strings
       absl::synchronization absl::time
  PRIVATE_DEPS prometheus-cpp::core protobuf::libprotobuf)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS "HAWSER_VERSION=\"${PROJECT_VERSION}\"")
