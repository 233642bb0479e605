# gradplan-mpi, which is built where MPI is found.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "No MPI was found, so gradplan-mpi is not built")
  return()
endif()

add_executable(gradplan-mpi machine.cpp main.cpp mpi_link.cpp world.cpp)
set_target_properties(gradplan-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
gradplan_add_warnings(gradplan-mpi)
target_include_directories(gradplan-mpi PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(gradplan-mpi PRIVATE gradplan_cli MPI::MPI_CXX)
target_link_options(gradplan-mpi PRIVATE $<TARGET_PROPERTY:gradplan,LINK_OPTIONS>)
