find_package(Catch2 2.13 REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER test_sources EXCLUDE REGEX "^(fuzz|threads)/")

add_executable(gradplan_tests ${test_sources})
set_target_properties(gradplan_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(gradplan_tests PRIVATE . "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(gradplan_tests PRIVATE gradplan::report Catch2::Catch2 Eigen3::Eigen
                                             nlohmann_json::nlohmann_json)
# Tests spend their time in the library, and compile several times faster unoptimised.
target_compile_options(gradplan_tests PRIVATE -O0)
gradplan_add_warnings(gradplan_tests)
gradplan_unity_build(gradplan_tests "^[a-z]+/")
set_property(SOURCE main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(gradplan_tests gradplan)
if(TARGET gradplan-mpi)
  add_dependencies(gradplan_tests gradplan-mpi)
endif()

# Relative, so that a checkout can be copied with its build to a machine with a GPU.
file(RELATIVE_PATH build_to_source "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}")
set_property(SOURCE support/paths.cpp PROPERTY COMPILE_DEFINITIONS "GRADPLAN_BUILD_TO_SOURCE=\"${build_to_source}\"")

# A program of its own, which scripts/check-threads builds with ThreadSanitizer.
file(GLOB thread_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" threads/*.cpp)
if(thread_sources)
  add_executable(gradplan_threads EXCLUDE_FROM_ALL ${thread_sources})
  set_target_properties(gradplan_threads PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  target_include_directories(gradplan_threads PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(gradplan_threads PRIVATE gradplan::gradplan Threads::Threads)
  gradplan_add_warnings(gradplan_threads)
endif()

include(Catch)
catch_discover_tests(gradplan_tests EXTRA_ARGS --skip-status 77 PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
