# The module gradplan._core, and the rules that lay out the Python package around it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE bindings/calls.cpp bindings/model.cpp
                    bindings/module.cpp bindings/options.cpp bindings/planner.cpp bindings/reports.cpp
                    bindings/results.cpp bindings/rollouts.cpp)
gradplan_add_warnings(_core)
gradplan_unity_build(_core "^bindings/")
target_link_libraries(_core PRIVATE gradplan::report)
# The older kind of search path, which also serves the libraries' own needs.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib" INSTALL_RPATH_USE_LINK_PATH OFF)

set(in_package COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS _core LIBRARY DESTINATION gradplan ${in_package})
# ANTLR's and COIN-OR's libraries travel with the module; every Linux has the rest. A wheel holds no links, so
# each is copied under the name that it is asked for by.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES MODULES "$<TARGET_FILE:_core>" RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|rt|z|gcc_s|stdc\\+\\+)\\.so")
  foreach(library IN LISTS libraries)
    get_filename_component(name "${library}" NAME)
    get_filename_component(file "${library}" REALPATH)
    file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/gradplan/lib" RENAME "${name}")
    list(APPEND carried "${file}")
  endforeach()]] ${in_package})
if(SKBUILD)
  install(CODE "set(nanobind_files \"${nanobind_ROOT}/../../nanobind-${nanobind_VERSION}.dist-info\")" ${in_package})
  install(SCRIPT licences.cmake ${in_package})
endif()
install(DIRECTORY gradplan DESTINATION . ${in_package} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../rddl DESTINATION gradplan ${in_package})
if(SKBUILD)
  install(PROGRAMS $<TARGET_FILE:gradplan> DESTINATION "${SKBUILD_SCRIPTS_DIR}" ${in_package})
  install(DIRECTORY ../rddl DESTINATION "${SKBUILD_DATA_DIR}/share/gradplan" ${in_package})
endif()

if(GRADPLAN_BUILD_TESTS)
  # The tests get the package as a wheel has it.
  set(site "${CMAKE_CURRENT_BINARY_DIR}/site")
  add_test(NAME "The Python package installs" COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}"
           --component python --prefix "${site}")
  set_tests_properties("The Python package installs" PROPERTIES FIXTURES_SETUP python_site)
  file(GLOB files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/python/test_*.py")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME)
    add_test(NAME "Python: ${name}" COMMAND "${Python_EXECUTABLE}" -m pytest -q -p no:cacheprovider "${file}")
    set_tests_properties("Python: ${name}" PROPERTIES FIXTURES_REQUIRED python_site TIMEOUT 600 ENVIRONMENT
                         "PYTHONPATH=${site};GRADPLAN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
  endforeach()
endif()
