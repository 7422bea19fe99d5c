cmake_minimum_required(VERSION 3.25)
project(tapvm VERSION 0.1.0 LANGUAGES C CXX)

option(TAPVM_TESTS "Build the unit tests" ON)
option(TAPVM_DWARF "Read DWARF through libdw (a device build may leave it out)" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Werror)
# Headers are named from the top of the tree: "compiler/syntax/lexer.hpp".
include_directories(${PROJECT_SOURCE_DIR})

find_package(fmt REQUIRED)

foreach(room bytecode tapset compiler loader kvm-module bench)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${room}/CMakeLists.txt)
    add_subdirectory(${room})
  endif()
endforeach()

if(TAPVM_TESTS AND EXISTS ${PROJECT_SOURCE_DIR}/tests/CMakeLists.txt)
  enable_testing()
  add_subdirectory(tests)
endif()
