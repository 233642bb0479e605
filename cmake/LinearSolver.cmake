# Links COIN-OR's solvers for linear and mixed-integer programs.

find_path(CBC_INCLUDE_DIR CbcModel.hpp PATH_SUFFIXES coin coin-or REQUIRED)
# Programs take the static libraries, because loading the shared ones slows every start. Shared libraries, and
# the users of an install, take the shared ones by their versioned names, which need no development package.
set(coin_static)
set(coin_portable)
foreach(name Cbc Cgl OsiClp Clp Osi CoinUtils)
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
  find_library(${name}_SHARED_LIBRARY ${name} REQUIRED)
  get_filename_component(path "${${name}_SHARED_LIBRARY}" REALPATH)
  list(APPEND coin_static "${${name}_LIBRARY}")
  list(APPEND coin_portable "${path}")
endforeach()
if(CoinUtils_LIBRARY MATCHES "\\.a$")
  foreach(name lapack blas gfortran quadmath bz2 z)
    find_library(${name}_LIBRARY NAMES lib${name}.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    if(${name}_LIBRARY)
      list(APPEND coin_static "${${name}_LIBRARY}")
    endif()
  endforeach()
endif()

function(gradplan_add_linear_solver target)
  target_include_directories(${target} SYSTEM PRIVATE "${CBC_INCLUDE_DIR}")
  set(in_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  foreach(library IN LISTS coin_static)
    target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:$<${in_program}:${library}>>")
  endforeach()
  foreach(library IN LISTS coin_portable)
    target_link_libraries(${target} INTERFACE "$<INSTALL_INTERFACE:${library}>"
                          "$<BUILD_INTERFACE:$<$<NOT:${in_program}>:${library}>>")
  endforeach()
endfunction()
