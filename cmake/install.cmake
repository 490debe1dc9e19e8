include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/jeffreys)
write_basic_package_version_file(jeffreys-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)

install(DIRECTORY include/jeffreys TYPE INCLUDE)
install(TARGETS jeffreys EXPORT jeffreys-targets)
install(EXPORT jeffreys-targets NAMESPACE jeffreys:: DESTINATION ${package_folder})
install(FILES cmake/jeffreys-config.cmake cmake/jeffreys-dependencies.cmake
              ${PROJECT_BINARY_DIR}/jeffreys-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY src DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

if(JEFFREYS_BUILD_TOOL)
  # The tool looks for its figures at ../share/jeffreys, so these two folders are fixed.
  install(TARGETS jeffreys_tool DESTINATION bin)
  install(DIRECTORY examples/python/jeffreys/figures examples/data/ DESTINATION share/jeffreys
          PATTERN __pycache__ EXCLUDE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
