# Generates the RDDL parser with ANTLR, and links its runtime.

find_program(ANTLR4_PROGRAM antlr4 REQUIRED)
find_path(ANTLR4_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
# Programs take the static runtime, because relocating the shared one slows every start.
find_library(ANTLR4_LIBRARY NAMES libantlr4-runtime.a antlr4-runtime REQUIRED)
# Some builds of the runtime call libuuid.
find_library(UUID_LIBRARY NAMES libuuid.a uuid)
# Debian's static runtime cannot go into a shared library. Those take the shared one by its versioned name,
# which needs no development package.
find_library(ANTLR4_SHARED_LIBRARY antlr4-runtime REQUIRED)
get_filename_component(antlr4_portable "${ANTLR4_SHARED_LIBRARY}" REALPATH)
# An install has a copy of the static one, so that its users' programs need no ANTLR when they run.
include(GNUInstallDirs)
set(antlr4_copy "${CMAKE_INSTALL_LIBDIR}/libgradplan-antlr4.a")
# glibc has iconv built in, but a conda environment may have the header and library of GNU libiconv.
find_library(ICONV_LIBRARY iconv)

function(gradplan_add_grammar target)
  set(grammar "${PROJECT_SOURCE_DIR}/grammar/Rddl.g4")
  set(folder "${PROJECT_BINARY_DIR}/generated/grammar")
  # ANTLR also writes a lexer for the grammar's literals, which is not used.
  set(sources "${folder}/RddlParser.cpp")
  set(headers "${folder}/RddlParser.h")
  # A bare file name keeps the checkout's path out of the generated text.
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND "${ANTLR4_PROGRAM}" -Dlanguage=Cpp -no-listener -no-visitor -package gradplan::grammar
            -o "${folder}" Rddl.g4
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/grammar"
    DEPENDS "${grammar}"
    COMMENT "Generating the RDDL parser"
    VERBATIM)

  target_sources(gradplan_generated PRIVATE ${headers})
  target_sources(${target} PRIVATE ${sources} ${headers})
  target_include_directories(${target} SYSTEM PRIVATE "${folder}" "${ANTLR4_INCLUDE_DIR}")
  set(in_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  set(installed "${antlr4_portable}")
  if(ANTLR4_LIBRARY MATCHES "\\.a$")
    set(installed "$<INSTALL_PREFIX>/${antlr4_copy}")
  endif()
  target_link_libraries(${target} INTERFACE
                        "$<INSTALL_INTERFACE:$<IF:${in_program},${installed},${antlr4_portable}>>"
                        "$<BUILD_INTERFACE:$<IF:${in_program},${ANTLR4_LIBRARY},${antlr4_portable}>>")
  if(UUID_LIBRARY)
    target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:$<${in_program}:${UUID_LIBRARY}>>")
  endif()
  if(ICONV_LIBRARY)
    target_link_libraries(${target} PRIVATE "${ICONV_LIBRARY}")
  endif()

  # ANTLR's code takes u8"" literals for plain strings. The rest needs char8_t, for nlohmann/json 3.12.
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -w -fno-char8_t)
endfunction()
