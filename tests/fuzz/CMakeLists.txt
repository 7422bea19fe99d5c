# SPDX-License-Identifier: GPL-2.0-or-later
# The fuzz targets, each of just the sources that it needs. ./dev fuzz builds them with Clang.
set(top ${PROJECT_SOURCE_DIR})

if(NOT TAPVM_FUZZ)
  # Never built: this only shows clang-tidy how to compile them.
  file(GLOB sources CONFIGURE_DEPENDS programs/*.cpp)
  file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} targets/*.cpp)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources} ${targets})
  return()
endif()

set(CMAKE_C_FLAGS_RELEASE "-O1 -gline-tables-only -fno-strict-aliasing")
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS")
include_directories(${top}/bytecode/platform/hosted)
add_compile_definitions(TVM_FENCES)
# Clang 14's sanitizer can crash at start-up in a program that is placed at random.
add_link_options(-fsanitize=fuzzer,address,undefined -no-pie)
link_libraries(fmt::fmt)

function(sources_under_test name)
  list(TRANSFORM ARGN PREPEND ${top}/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  # GCC's warnings are the ones that count. A stack's depth would make runs differ.
  target_compile_options(${name} PRIVATE -w -fsanitize=fuzzer-no-link,address,undefined
                         -fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth)
endfunction()

sources_under_test(base
  base/checksum.cpp base/descriptor.cpp base/kallsyms.cpp base/paths.cpp base/utf8.cpp)
target_link_libraries(base PUBLIC z)
sources_under_test(bytecode bytecode/*.c)
sources_under_test(syntax compiler/syntax/*.cpp compiler/diagnostics/*.cpp)
sources_under_test(loader_base loader/base/*.cpp)
sources_under_test(loader_program
  loader/program/editor.cpp loader/program/limits.cpp loader/program/program.cpp)
sources_under_test(loader_bulk
  loader/output/*.cpp loader/events/frame_names.cpp loader/events/wire.cpp)
sources_under_test(index_reader
  compiler/target/architectures/*.cpp
  compiler/target/files/cache_directory.cpp compiler/target/files/file.cpp
  compiler/target/index/*.cpp compiler/target/indexer/store_writer.cpp
  compiler/target/model/pattern.cpp compiler/target/model/type_table.cpp
  compiler/target/model/symbol_table.cpp compiler/target/model/type.cpp)

file(GLOB sources CONFIGURE_DEPENDS programs/*.cpp)
add_library(programs STATIC ${sources} ${top}/tests/unit/bytecode/assembler.cpp)

function(fuzz_target name)
  add_executable(fuzz-${name} targets/${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
endfunction()

fuzz_target(script syntax bytecode base)
fuzz_target(tvm programs loader_program loader_base bytecode base)
fuzz_target(index index_reader syntax base zstd)
fuzz_target(bulk loader_bulk loader_base bytecode base)
fuzz_target(run programs bytecode)
file(GLOB sources CONFIGURE_DEPENDS machine/*.c)
target_sources(fuzz-run PRIVATE ${sources})
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS
                            "-fsanitize=address;-Wno-unused-parameter")
# So that machine/port.c overrides platform/hosted.
target_link_options(fuzz-run PRIVATE -Wl,--allow-multiple-definition)
