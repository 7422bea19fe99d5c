# SPDX-License-Identifier: GPL-2.0-or-later
# Each folder unit/AREA/ is one GoogleTest executable, AREA_tests.
find_package(GTest REQUIRED)

file(GLOB areas LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit
     CONFIGURE_DEPENDS unit/*)
foreach(area ${areas})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${area}/*.cpp unit/${area}/*.c)
  if(NOT sources)
    continue()
  endif()

  if(area MATCHES "^(base|bytecode)$")
    set(libraries tapvm_${area})
  elseif(area STREQUAL loader)
    set(libraries tapvm_loader tapvm_compiler tapvm_bytecode)
  else()
    set(libraries tapvm_compiler tapvm_bytecode)
  endif()

  add_executable(${area}_tests ${sources})
  foreach(library ${libraries})
    target_link_libraries(${area}_tests PRIVATE $<TARGET_NAME_IF_EXISTS:${library}>)
  endforeach()
  target_link_libraries(${area}_tests PRIVATE fmt::fmt GTest::gmock GTest::gtest_main)
  # An area that needs more (fixtures, another library) says so in its own area.cmake.
  include(${CMAKE_CURRENT_SOURCE_DIR}/unit/${area}/area.cmake OPTIONAL)
  # Tests find their data from the top of the tree, which is where they run.
  add_test(NAME ${area} COMMAND ${area}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/generator/CMakeLists.txt)
  add_subdirectory(generator)
endif()

add_subdirectory(fuzz)
add_subdirectory(threads)

add_test(NAME install
         COMMAND /usr/bin/python3 -m tests.packaging.installed_test ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME tapset-reference COMMAND /usr/bin/python3 -m tests.tapset.reference_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME toolbox COMMAND /usr/bin/python3 -m unittest tests.tapset.toolbox_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME manual COMMAND /usr/bin/python3 -m unittest tests.manual.architecture_test
                             tests.manual.pages_test tests.manual.support_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME bench COMMAND /usr/bin/python3 -m unittest tests.bench.reports_test
                            tests.bench.commands_test tests.bench.study_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
foreach(suite look_ups server)
  add_test(NAME editor-${suite} COMMAND /usr/bin/python3 -m tests.editor.${suite}_test ${PROJECT_BINARY_DIR}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
add_test(NAME layers COMMAND /usr/bin/python3 -m unittest tests.tools.layers_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
