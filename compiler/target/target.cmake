# SPDX-License-Identifier: GPL-2.0-or-later
# The libraries behind target facts. Link the compiler privately to tapvm_target_libraries.
option(TAPVM_DWARF "Read DWARF and write indexes (needs libdw and Zydis)" ON)
option(TAPVM_ZYDIS "Find the exits of x86 functions (needs Zydis)" ON)

add_library(tapvm_target_libraries INTERFACE)
if(TAPVM_DWARF)
  target_link_libraries(tapvm_target_libraries INTERFACE dw ${CMAKE_DL_LIBS})
endif()
target_link_libraries(tapvm_target_libraries INTERFACE bpf elf iberty z lzma zstd)
if(TAPVM_ZYDIS OR TAPVM_DWARF)
  target_link_libraries(tapvm_target_libraries INTERFACE Zydis)
endif()

# Matches the sources that a build without DWARF leaves out.
set(TAPVM_DWARF_SOURCES "/target/(dwarf|indexer)/")
target_compile_definitions(tapvm_target_libraries INTERFACE TAPVM_DWARF=$<BOOL:${TAPVM_DWARF}>
                           TAPVM_ZYDIS=$<BOOL:${TAPVM_ZYDIS}>)
