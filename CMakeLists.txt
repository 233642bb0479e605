cmake_minimum_required(VERSION 3.20)

# As part of another project, gradplan builds the library alone and changes none of that project's settings.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}" gradplan_is_top_level)

if(gradplan_is_top_level)
  # Set before project(), which would choose -O3: that compiles slower and gains nothing, since the
  # hot code is generated at run time.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Compiler flags for Release builds")
endif()

project(gradplan VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "A planner that compiles RDDL to fused CPU and GPU kernels")

option(GRADPLAN_WERROR "Treat warnings as errors" OFF)
option(GRADPLAN_BUILD_PROGRAM "Build the command-line program" ${gradplan_is_top_level})
option(GRADPLAN_BUILD_TESTS "Build the tests and benchmarks, with the program" ${gradplan_is_top_level})
option(GRADPLAN_BUILD_REPORT "Build the library of reports, even without the program" OFF)
option(GRADPLAN_BUILD_PYTHON "Build the Python module" OFF)
option(GRADPLAN_INSTALL "Add the rules that install gradplan" ${gradplan_is_top_level})
option(GRADPLAN_CCACHE "Use ccache if it is installed" ${gradplan_is_top_level})
option(GRADPLAN_UNITY "Compile the sources of a folder together" ON)

include(cmake/Toolchain.cmake)
include(cmake/Grammar.cmake)
include(cmake/KernelSupport.cmake)
include(cmake/LinearSolver.cmake)

find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/tokenizer.hpp REQUIRED)
# All that the build takes from the CUDA toolkit, and only if it is there.
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "^src/(cli|mpi|report)/")

add_library(gradplan_lib STATIC ${library_sources})
add_library(gradplan::gradplan ALIAS gradplan_lib)
set_target_properties(gradplan_lib PROPERTIES OUTPUT_NAME gradplan EXPORT_NAME gradplan
                                              POSITION_INDEPENDENT_CODE ON)
target_compile_features(gradplan_lib PUBLIC cxx_std_20)
# With no build type a compiler does not optimise, and acting would be many times slower.
target_compile_options(gradplan_lib PRIVATE -fno-semantic-interposition $<$<CONFIG:>:-O2>)
target_include_directories(gradplan_lib PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" PRIVATE src)
# An installed library needs none of those that are headers only.
target_link_libraries(gradplan_lib PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>
                      $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gradplan_lib SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}" "${BOOST_INCLUDE_DIR}")
set_property(SOURCE src/runtime/bundle/manifest.cpp PROPERTY COMPILE_DEFINITIONS "GRADPLAN_VERSION=\"${PROJECT_VERSION}\"")
if(NVTX_INCLUDE_DIR)
  set_source_files_properties(src/core/trace_range.cpp PROPERTIES COMPILE_DEFINITIONS GRADPLAN_NVTX
                              COMPILE_OPTIONS "-idirafter;${NVTX_INCLUDE_DIR}")
endif()
# So that a saved network computes the same on every processor.
set_property(SOURCE src/engine/network/host_network.cpp PROPERTY COMPILE_OPTIONS -ffp-contract=off)
# The host's loops over the rows of large nodes and plans. These flags let them vectorise, and change no value.
set_property(SOURCE src/compiler/ir/map_runs.cpp src/compiler/ir/operations.cpp src/runtime/tiled_array.cpp
                    src/solver/riccati.cpp PROPERTY COMPILE_OPTIONS -ftree-vectorize -fno-trapping-math -fno-math-errno)
# A learned value needs no particular order of its sums.
set_property(SOURCE src/planner/values/value_network.cpp PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=fast
             -funsafe-math-optimizations -fno-math-errno)
gradplan_add_warnings(gradplan_lib)
gradplan_unity_build(gradplan_lib "^src/((compiler|planner|runtime)/[a-z_]+/|[a-z]+/)")

# The generated headers alone, which the linter needs.
add_custom_target(gradplan_generated)
add_dependencies(gradplan_lib gradplan_generated)
gradplan_add_grammar(gradplan_lib)
gradplan_add_linear_solver(gradplan_lib)
gradplan_embed_kernel_support(gradplan_lib)

if(GRADPLAN_BUILD_REPORT OR GRADPLAN_BUILD_PROGRAM OR GRADPLAN_BUILD_PYTHON)
  add_subdirectory(src/report)
endif()

if(GRADPLAN_BUILD_PROGRAM)
  add_subdirectory(src/cli)
  add_subdirectory(src/mpi)
  if(GRADPLAN_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
    # The examples are a project of their own. This shows them to the linter and the benchmarks.
    foreach(example IN ITEMS agent battery)
      add_executable(example_${example} examples/agent/${example}.cpp)
      target_link_libraries(example_${example} PRIVATE gradplan::gradplan)
    endforeach()
  endif()
endif()

if(GRADPLAN_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(GRADPLAN_INSTALL)
  include(cmake/Install.cmake)
  if(gradplan_is_top_level)
    include(cmake/Package.cmake)
  endif()
endif()
