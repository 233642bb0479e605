find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_executable(gradplan ${program_sources})
set_target_properties(gradplan PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
gradplan_add_warnings(gradplan)
set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS "GRADPLAN_VERSION=\"${PROJECT_VERSION}\"")
# CLI11 is slow to optimise, and runs once.
set_property(SOURCE command_line.cpp PROPERTY COMPILE_OPTIONS -O1)

# Linked with no shared library but the C library, the program starts in about a millisecond and can
# be copied to another machine.
target_link_libraries(gradplan PRIVATE gradplan::gradplan CLI11::CLI11 fmt::fmt-header-only
                                       nlohmann_json::nlohmann_json spdlog::spdlog_header_only)
target_link_options(gradplan PRIVATE LINKER:--as-needed)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" HAS_STATIC_STANDARD_LIBRARY)
if(HAS_STATIC_STANDARD_LIBRARY AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(gradplan PRIVATE -static-libstdc++ -static-libgcc)
endif()
