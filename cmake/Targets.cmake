# One folder is one target. A target sees only its own headers and those of its DEPS, so an include
# that points the wrong way does not compile.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

# hawser_add_subdirectories(PARENT [EXCEPT NAME...])
# Adds each folder under PARENT that has a CMakeLists.txt. Inside another project, only what that
# project links is built.
function(hawser_add_subdirectories parent)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXCEPT")
  file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(name IN_LIST arg_EXCEPT)
      continue()
    elseif(PROJECT_IS_TOP_LEVEL)
      add_subdirectory("${folder}")
    else()
      add_subdirectory("${folder}" EXCLUDE_FROM_ALL)
    endif()
  endforeach()
endfunction()

# Later versions mangle some templates differently from the GCC that built the libraries.
set(_hawser_abi_option
  "$<$<AND:$<CXX_COMPILER_ID:Clang>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,18>>:-fclang-abi-compat=17>")

function(_hawser_compile_options target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -pthread
    $<$<BOOL:${HAWSER_WERROR}>:-Werror>
    "$<$<CXX_COMPILER_ID:Clang>:-Wthread-safety;-Wno-deprecated-builtins>"
    "${_hawser_abi_option}")
endfunction()

# Third-party headers are parsed once, for all targets. ccache must not keep the result, which names
# its build folder.
function(_hawser_precompile target header)
  set(source "${PROJECT_BINARY_DIR}/${target}.cc")
  file(CONFIGURE OUTPUT "${source}" CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL "${source}")
  _hawser_compile_options(${target})
  target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cmake/${header}")
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
endfunction()

function(_hawser_use_precompiled target pch)
  _hawser_compile_options(${target})
  # GCC accepts a precompiled header only under the very same definitions.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_precompile_headers(${target} REUSE_FROM ${pch})
    # The header was compiled with -fPIC, and CMake would give a program -fPIE.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

_hawser_precompile(hawser_pch precompiled.h)

# Shows this folder to the target's users under its include path: its path in the tree, except that
# sdk/cpp/NAME is hawser/NAME.
function(_hawser_expose_headers target scope)
  file(RELATIVE_PATH prefix "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REGEX REPLACE "^sdk/cpp/" "hawser/" prefix "${prefix}")
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET prefix PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${prefix}" SYMBOLIC)
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${root}>")
endfunction()

# A library in proto/ or sdk/cpp/ is part of the SDK, where hawser_NAME is known as Hawser::NAME.
function(_hawser_publish_if_sdk target)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT folder MATCHES "^(proto$|sdk/cpp/)" OR folder MATCHES "^sdk/cpp/example")
    return()
  endif()
  string(REGEX REPLACE "^hawser_" "" name ${target})
  add_library(Hawser::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_options(${target} INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${_hawser_abi_option}>")
  set_property(GLOBAL APPEND PROPERTY HAWSER_SDK_LIBRARIES ${target})
endfunction()

# hawser_library(NAME [RECURSE] DEPS ... [PRIVATE_DEPS ...])
# A library of this folder's sources, but for main.cc. RECURSE adds its subfolders.
function(hawser_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RECURSE" "" "DEPS;PRIVATE_DEPS")
  if(arg_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cc)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  if(NOT sources)
    add_library(${target} INTERFACE)
    _hawser_expose_headers(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${arg_DEPS})
    _hawser_publish_if_sdk(${target})
    return()
  endif()
  add_library(${target} STATIC ${sources})
  _hawser_expose_headers(${target} PUBLIC)
  _hawser_use_precompiled(${target} hawser_pch)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PUBLIC ${arg_DEPS} PRIVATE ${arg_PRIVATE_DEPS})
  _hawser_publish_if_sdk(${target})
endfunction()

# hawser_program(NAME [LINKS ...] DEPS ...)
# A program of this folder's main.cc. LINKS are its other names, as symbolic links beside it. One in
# host/, plugins/ or sdk/conformance is installed.
function(hawser_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS;DEPS")
  add_executable(${target} main.cc)
  _hawser_use_precompiled(${target} hawser_pch)
  target_link_libraries(${target} PRIVATE ${arg_DEPS} ${HAWSER_SANITIZER_LIBRARY})
  foreach(link IN LISTS arg_LINKS)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E create_symlink ${target} "$<TARGET_FILE_DIR:${target}>/${link}")
  endforeach()
  set_target_properties(${target} PROPERTIES HAWSER_LINKS "${arg_LINKS}")
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(folder MATCHES "^(host|plugins|sdk/conformance)(/|$)")
    set_property(GLOBAL APPEND PROPERTY HAWSER_PROGRAMS ${target})
  endif()
endfunction()

# hawser_test(NAME DEPS ...)
# A GoogleTest program of this folder's sources. ctest runs it as one test.
function(hawser_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPS")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${target} ${sources})
  _hawser_expose_headers(${target} PRIVATE)
  _hawser_use_precompiled(${target} hawser_test_pch)
  target_link_libraries(${target}
    PRIVATE ${arg_DEPS} hawser_test_support GTest::gmock_main ${HAWSER_SANITIZER_LIBRARY})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${target} PROPERTIES TIMEOUT 300)
endfunction()

# hawser_protos(NAME ROOT DIR FILES ...)
# A library of the code generated from FILES, which are relative to ROOT.
function(hawser_protos target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ROOT" "FILES")
  set(out "${PROJECT_BINARY_DIR}/generated/${target}")
  file(MAKE_DIRECTORY "${out}")
  list(TRANSFORM arg_FILES REPLACE "\\.proto$" ".pb.cc" OUTPUT_VARIABLE sources)
  list(TRANSFORM sources PREPEND "${out}/")
  list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
  list(TRANSFORM arg_FILES PREPEND "${arg_ROOT}/" OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I "${arg_ROOT}" "--cpp_out=${out}" ${inputs}
    DEPENDS ${inputs}
    COMMENT "Generating ${target}")
  add_library(${target} STATIC ${sources})
  _hawser_use_precompiled(${target} hawser_pch)
  target_compile_options(${target} PRIVATE -w)
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}>")
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
  _hawser_publish_if_sdk(${target})
endfunction()
