find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)

# Everything but main(), since gradplan-mpi shares it.
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(REMOVE_ITEM program_sources main.cpp)
add_library(gradplan_cli OBJECT ${program_sources})
gradplan_add_warnings(gradplan_cli)
# Each unit instantiates much of fmt, so there are few.
gradplan_unity_build(gradplan_cli "^(arguments|commands)/")
target_include_directories(gradplan_cli PUBLIC .)
# For src/core, src/catalogue and src/report alone: all planning goes through the public headers.
target_include_directories(gradplan_cli PRIVATE ..)
target_include_directories(gradplan_cli SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(gradplan_cli PUBLIC gradplan::report CLI11::CLI11 fmt::fmt-header-only
                                          nlohmann_json::nlohmann_json)
target_compile_definitions(gradplan_cli PRIVATE "GRADPLAN_VERSION=\"${PROJECT_VERSION}\"")
# CLI11 is slow to optimise, and runs once.
set_property(SOURCE arguments/command_line.cpp arguments/flags.cpp PROPERTY COMPILE_OPTIONS -O1)

add_executable(gradplan main.cpp)
set_target_properties(gradplan PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
gradplan_add_warnings(gradplan)
# Until it is installed, the program finds the examples beside itself.
if(NOT EXISTS "${PROJECT_BINARY_DIR}/rddl")
  file(RELATIVE_PATH examples "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/rddl")
  file(CREATE_LINK "${examples}" "${PROJECT_BINARY_DIR}/rddl" RESULT ignored SYMBOLIC)
endif()

# Linked with no shared library but the C library, the program starts in about a millisecond and can
# be copied to another machine.
target_link_libraries(gradplan PRIVATE gradplan_cli)
target_link_options(gradplan PRIVATE LINKER:--as-needed)
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" HAS_STATIC_STANDARD_LIBRARY)
if(HAS_STATIC_STANDARD_LIBRARY AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(gradplan PRIVATE -static-libstdc++ -static-libgcc)
endif()
