cmake_minimum_required(VERSION 3.20)

# Set before project(), which would choose -O3: that compiles slower and gains nothing, since the
# hot code is generated at run time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Compiler flags for Release builds")

project(gradplan VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A planner that compiles RDDL to fused CPU and GPU kernels")

option(GRADPLAN_WERROR "Treat warnings as errors" OFF)
option(GRADPLAN_BUILD_TESTS "Build the tests" ON)
option(GRADPLAN_CCACHE "Use ccache if it is installed" ON)

include(cmake/Toolchain.cmake)
include(cmake/Grammar.cmake)
include(cmake/KernelSupport.cmake)

find_package(Threads REQUIRED)
find_package(Eigen3 3.3 REQUIRED NO_MODULE)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# All that the build takes from the CUDA toolkit, and only if it is there.
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "^src/cli/")

add_library(gradplan_lib STATIC ${library_sources})
add_library(gradplan::gradplan ALIAS gradplan_lib)
set_target_properties(gradplan_lib PROPERTIES OUTPUT_NAME gradplan)
target_compile_features(gradplan_lib PUBLIC cxx_std_20)
target_include_directories(gradplan_lib PUBLIC include PRIVATE src)
target_link_libraries(gradplan_lib PRIVATE Eigen3::Eigen Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(gradplan_lib SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
if(NVTX_INCLUDE_DIR)
  set_source_files_properties(src/cuda/trace_range.cpp PROPERTIES COMPILE_DEFINITIONS GRADPLAN_NVTX
                              COMPILE_OPTIONS "-idirafter;${NVTX_INCLUDE_DIR}")
endif()
gradplan_add_warnings(gradplan_lib)

# The generated headers alone, which the linter needs.
add_custom_target(gradplan_generated)
add_dependencies(gradplan_lib gradplan_generated)
gradplan_add_grammar(gradplan_lib)
gradplan_embed_kernel_support(gradplan_lib)

add_subdirectory(src/cli)

if(GRADPLAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
