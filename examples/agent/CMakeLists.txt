cmake_minimum_required(VERSION 3.20)
project(agent LANGUAGES CXX)

set(GRADPLAN_GIT_URL "" CACHE STRING "Where to fetch gradplan from. If this is empty, an installed one is used.")
set(GRADPLAN_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")

if(GRADPLAN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(gradplan GIT_REPOSITORY "${GRADPLAN_GIT_URL}" GIT_TAG "${GRADPLAN_GIT_TAG}")
  FetchContent_MakeAvailable(gradplan)
else()
  find_package(gradplan REQUIRED)
endif()

foreach(example IN ITEMS agent battery)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE gradplan::gradplan)
endforeach()
