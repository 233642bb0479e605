# What `cmake --install` puts under a prefix. The result can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS gradplan_lib EXPORT gradplan INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
if(ANTLR4_LIBRARY MATCHES "\\.a$")
  get_filename_component(antlr4_copy_name "${antlr4_copy}" NAME)
  install(FILES "${ANTLR4_LIBRARY}" TYPE LIB RENAME "${antlr4_copy_name}")
endif()
install(DIRECTORY include/gradplan TYPE INCLUDE)

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gradplan")
set(version_file "${PROJECT_BINARY_DIR}/generated/gradplan-config-version.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY AnyNewerVersion)
install(EXPORT gradplan NAMESPACE gradplan:: FILE gradplan-targets.cmake DESTINATION "${config_folder}")
install(FILES cmake/gradplan-config.cmake "${version_file}" DESTINATION "${config_folder}")

if(TARGET gradplan_report)
  install(TARGETS gradplan_report EXPORT gradplan)
endif()
if(TARGET gradplan)
  install(TARGETS gradplan)
endif()
if(TARGET gradplan-mpi)
  # It is missing if only the main program was built.
  install(TARGETS gradplan-mpi OPTIONAL)
endif()

# The program finds these by name, at this place beside its own folder.
install(DIRECTORY rddl DESTINATION share/gradplan FILES_MATCHING PATTERN "*.rddl" PATTERN "*.csv")
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
