cmake_minimum_required(VERSION 3.25)
project(tapvm VERSION 0.1.0 LANGUAGES C CXX)

option(TAPVM_TESTS "Build the unit tests" ON)
option(TAPVM_DWARF "Read DWARF through libdw (a device build may leave it out)" ON)
option(TAPVM_BY_FOLDER "Compile the C++ files of a folder together, which is quicker" ON)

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
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 gives this falsely inside std::string (its bug 105329).
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
# Headers are named from the top of the tree: "compiler/syntax/lexer.hpp".
include_directories(${PROJECT_SOURCE_DIR})

find_package(fmt REQUIRED)

foreach(room bytecode tapset compiler loader kvm-module)
  add_subdirectory(${room})
endforeach()

if(TAPVM_TESTS)
  enable_testing()
  # Optimizing the tests' own code takes far longer than it saves.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)
  add_subdirectory(tests)
endif()

# Most of a file's compile time goes on its headers, so the C++ of a folder is compiled as one unit.
function(compile_by_folder directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^${PROJECT_SOURCE_DIR}/.*\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} DIRECTORY ${directory} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    compile_by_folder(${child})
  endforeach()
endfunction()

if(TAPVM_BY_FOLDER)
  compile_by_folder(${PROJECT_SOURCE_DIR})
endif()
