# The Debian package that `cpack` makes.

# The needs are listed by hand: dpkg-shlibdeps sees neither the compiler nor what the static library links
# to, and would demand MPI of everybody.
set(needs "g++ | clang | c++-compiler")
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc ERROR_QUIET)
if(glibc MATCHES "^glibc ([0-9.]+)")
  list(APPEND needs "libc6 (>= ${CMAKE_MATCH_1})")
endif()
foreach(library IN LISTS antlr4_portable coin_portable)
  execute_process(COMMAND dpkg-query --search "${library}" OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^:]+):")
    list(APPEND needs "${CMAKE_MATCH_1}")
  endif()
endforeach()
list(REMOVE_DUPLICATES needs)
list(JOIN needs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
if(TARGET gradplan-mpi)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_CONTACT "The gradplan authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The program, the C++ library and example problems. Kernels for the CPU are built with
the system's C++ compiler. A GPU is used where NVIDIA's driver and NVRTC are installed.")
include(CPack)
