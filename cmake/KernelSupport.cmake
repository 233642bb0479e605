# Embeds the files of src/kernel/, which generated kernels are compiled with, in the library.

function(gradplan_embed_kernel_support target)
  set(folder "${PROJECT_SOURCE_DIR}/src/kernel")
  set(script "${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake")
  set(table "${PROJECT_BINARY_DIR}/generated/embedded/kernel_support.inc")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*.hpp" "${folder}/*.cuh")
  add_custom_command(
    OUTPUT "${table}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DFILES=${files}" "-DOUTPUT=${table}" -P "${script}"
    DEPENDS ${files} "${script}"
    COMMENT "Embedding the kernels' support code"
    VERBATIM)
  target_sources(gradplan_generated PRIVATE "${table}")
  target_sources(${target} PRIVATE "${table}")
  target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated/embedded")
endfunction()
