# SPDX-License-Identifier: GPL-2.0-or-later
include(target/target.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT TAPVM_DWARF)
  list(FILTER sources EXCLUDE REGEX ${TAPVM_DWARF_SOURCES})
endif()
add_library(tapvm_compiler STATIC ${sources})
target_link_libraries(tapvm_compiler PUBLIC fmt::fmt tapvm_target_libraries)
target_compile_definitions(tapvm_compiler PRIVATE TAPVM_VERSION="${PROJECT_VERSION}")

foreach(library tapvm_bytecode tapvm_tapset)
  if(TARGET ${library})
    target_link_libraries(tapvm_compiler PUBLIC ${library})
  endif()
endforeach()
