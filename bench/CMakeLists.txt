# Each source is a program: act.cpp becomes bench_act in the build folder.
file(GLOB benchmarks CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
foreach(source IN LISTS benchmarks)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(bench_${name} "${source}")
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  target_link_libraries(bench_${name} PRIVATE gradplan::gradplan)
  gradplan_add_warnings(bench_${name})
endforeach()
# They choose what the API leaves to the planner.
foreach(name IN ITEMS mappings routes)
  target_include_directories(bench_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
endforeach()
