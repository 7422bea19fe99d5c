# SPDX-License-Identifier: GPL-2.0-or-later
include(target/target.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT TAPVM_DWARF)
  list(FILTER sources EXCLUDE REGEX ${TAPVM_DWARF_SOURCES})
endif()
if(NOT TAPVM_LANGUAGE_SERVER)
  list(FILTER sources EXCLUDE REGEX "/compiler/editor/[^/]*$")
endif()
add_library(tapvm_compiler STATIC ${sources})
include(native/native.cmake)
find_package(Threads REQUIRED)
target_link_libraries(tapvm_compiler PUBLIC tapvm_base tapvm_bytecode tapvm_tapset
                      tapvm_target_libraries fmt::fmt Threads::Threads)
