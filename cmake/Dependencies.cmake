# Every library comes from the distribution's packages; `./dev` installs them.

# The arguments of find_package for each. The installed SDK looks for the same.
set(HAWSER_SDK_PACKAGES
  "Threads"
  "absl CONFIG"
  "Protobuf"
  "gRPC CONFIG"
  "OpenSSL 3"
  "CURL"
  "yaml-cpp CONFIG"
  "nlohmann_json CONFIG"
  "prometheus-cpp CONFIG")
foreach(package IN LISTS HAWSER_SDK_PACKAGES)
  separate_arguments(package)
  find_package(${package} REQUIRED)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  find_package(Boost 1.74 CONFIG REQUIRED)
  find_package(pugixml CONFIG REQUIRED)
endif()
