# What `cmake --install` installs, in the components `programs`, `sdk` and `docs`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

function(_hawser_install_programs)
  get_property(programs GLOBAL PROPERTY HAWSER_PROGRAMS)
  install(TARGETS ${programs} RUNTIME COMPONENT programs)
  foreach(program IN LISTS programs)
    get_target_property(links ${program} HAWSER_LINKS)
    foreach(link IN LISTS links)
      install(FILES "$<TARGET_FILE_DIR:${program}>/${link}" TYPE BIN COMPONENT programs)
    endforeach()
  endforeach()
endfunction()

function(_hawser_install_sdk)
  get_property(libraries GLOBAL PROPERTY HAWSER_SDK_LIBRARIES)
  install(TARGETS ${libraries} EXPORT Hawser ARCHIVE COMPONENT sdk
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  foreach(library IN LISTS libraries)
    get_target_property(folders ${library} SOURCE_DIR)
    if(library STREQUAL "hawser_proto")
      set(folders "${folders}/hawser/" "${PROJECT_BINARY_DIR}/generated/${library}/hawser/")
    endif()
    install(DIRECTORY ${folders} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/hawser" COMPONENT sdk
      FILES_MATCHING PATTERN "*.h" PATTERN "*.proto")
  endforeach()

  list(TRANSFORM HAWSER_SDK_PACKAGES REPLACE ".+" "find_dependency(\\0)"
    OUTPUT_VARIABLE find_dependencies)
  list(JOIN find_dependencies "\n" find_dependencies)
  set(config "${PROJECT_BINARY_DIR}/HawserConfig")
  configure_file(cmake/HawserConfig.cmake.in "${config}.cmake" @ONLY)
  write_basic_package_version_file("${config}Version.cmake" COMPATIBILITY SameMajorVersion)
  set(destination DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/Hawser" COMPONENT sdk)
  install(FILES "${config}.cmake" "${config}Version.cmake" ${destination})
  install(EXPORT Hawser NAMESPACE Hawser:: FILE HawserTargets.cmake ${destination})
endfunction()

_hawser_install_programs()
_hawser_install_sdk()
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT docs)
install(DIRECTORY docs/ TYPE DOC COMPONENT docs)
