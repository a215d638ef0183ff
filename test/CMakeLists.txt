find_package(GTest CONFIG REQUIRED)
_hawser_precompile(hawser_test_pch precompiled_test.h)

file(GLOB_RECURSE lists CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM lists "${CMAKE_CURRENT_LIST_FILE}")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
