# SPDX-License-Identifier: GPL-2.0-or-later
# The interpreter and its runtime under Google Benchmark. Only ./dev bench builds these.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_library(core_hits OBJECT EXCLUDE_FROM_ALL hits.cpp)
target_link_libraries(core_hits PUBLIC benchmark::benchmark fmt::fmt)
target_link_options(core_hits PUBLIC -no-pie
  LINKER:--wrap=tvm_port_pid,--wrap=tvm_port_tid,--wrap=tvm_port_task_name,--wrap=cpu_relax)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bytecode/*.c)
set_source_files_properties(${PROJECT_SOURCE_DIR}/bytecode/interpreter/interpreter.c
                            PROPERTIES COMPILE_OPTIONS "-fno-gcse;-fno-crossjumping")

# The flags are those of the kernel's arch/x86/Makefile that bear on speed.
function(add_core name)
  add_executable(${name} EXCLUDE_FROM_ALL ${sources} task.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/bytecode/platform/hosted)
  target_compile_options(${name} PRIVATE -fno-strict-aliasing -Wno-unused-parameter -fno-pie
                         -mgeneral-regs-only -mno-red-zone -fstack-protector-strong
                         -fcf-protection=none -fno-jump-tables ${ARGN})
  target_link_libraries(${name} PRIVATE core_hits)
endfunction()

# The kernel brings its own thunks, and patches them out on a CPU that does not need them.
add_core(core-retpoline -mindirect-branch=thunk -mindirect-branch-register)
add_core(core-plain)
