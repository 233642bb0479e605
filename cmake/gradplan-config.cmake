# Read by find_package(gradplan), which then has the target gradplan::gradplan.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/gradplan-targets.cmake")
