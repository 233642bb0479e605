# Tables, JSON and pages. They are apart from the library, which does not need fmt.

find_package(fmt REQUIRED)

file(GLOB report_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_library(gradplan_report STATIC ${report_sources})
add_library(gradplan::report ALIAS gradplan_report)
set_target_properties(gradplan_report PROPERTIES EXPORT_NAME report POSITION_INDEPENDENT_CODE ON)
gradplan_add_warnings(gradplan_report)
gradplan_unity_build(gradplan_report "cpp$")
target_include_directories(gradplan_report PRIVATE ..)
target_link_libraries(gradplan_report PUBLIC gradplan::gradplan PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only>
                      $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(gradplan_report PRIVATE "GRADPLAN_VERSION=\"${PROJECT_VERSION}\"")
