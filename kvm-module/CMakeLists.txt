# Builds tapvm.ko with Kbuild, as target `module`, and installs its sources for DKMS.
# This folder also works as a project of its own.
cmake_minimum_required(VERSION 3.25)
get_filename_component(top ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  file(STRINGS ${top}/CMakeLists.txt declaration REGEX "^project\\(")
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${declaration}")
  project(tapvm-module VERSION ${version} LANGUAGES NONE)
  set(by_default ALL)
endif()

set(TAPVM_KERNEL_DIR /lib/modules/${CMAKE_HOST_SYSTEM_VERSION}/build CACHE PATH
  "The kernel build tree or headers to build the module for")
set(TAPVM_KERNEL_ARCH "" CACHE STRING "Kbuild's ARCH, when cross-compiling")
set(TAPVM_CROSS_COMPILE "" CACHE STRING "Kbuild's CROSS_COMPILE, when cross-compiling")
option(TAPVM_JIT "Build the JIT, where the kernel has an eBPF JIT" ON)
option(TAPVM_SPARSE "Check the module's sources with sparse" OFF)

# Kbuild writes objects beside their sources, so it gets a tree of links.
set(tree ${CMAKE_BINARY_DIR}/kvm-module)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${top}
  ${top}/bytecode/*.[ch] ${top}/bytecode/*.def ${top}/kvm-module/*.[chS] ${top}/kvm-module/*.def
  ${top}/kvm-module/*.sh)
file(GLOB_RECURSE links ${tree}/bytecode/*.[ch] ${tree}/kvm-module/*.[chS])
foreach(link IN LISTS links)
  if(NOT EXISTS ${link})
    file(REMOVE ${link})
  endif()
endforeach()
foreach(source IN LISTS sources)
  get_filename_component(folder ${tree}/${source} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${top}/${source} ${tree}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/Kbuild ${tree}/Kbuild SYMBOLIC)

file(CONFIGURE OUTPUT ${tree}/VERSION CONTENT "${PROJECT_VERSION}\n")

if(TAPVM_WERROR)
  list(APPEND options TAPVM_WERROR=y)
endif()
if(TAPVM_KERNEL_ARCH)
  list(APPEND options ARCH=${TAPVM_KERNEL_ARCH})
endif()
if(TAPVM_CROSS_COMPILE)
  list(APPEND options CROSS_COMPILE=${TAPVM_CROSS_COMPILE})
endif()
# A kernel that Clang built needs the same Clang, above all with CFI or link-time optimization.
if(EXISTS ${TAPVM_KERNEL_DIR}/.config)
  file(STRINGS ${TAPVM_KERNEL_DIR}/.config clang REGEX "^CONFIG_CLANG_VERSION=[1-9]")
endif()
if(clang MATCHES "=([0-9]+)[0-9][0-9][0-9][0-9]$" AND NOT DEFINED ENV{LLVM})
  find_program(own_clang clang-${CMAKE_MATCH_1} NO_CACHE)
  list(APPEND options LLVM=$<IF:$<BOOL:${own_clang}>,-${CMAKE_MATCH_1},1>)
endif()
if(NOT TAPVM_JIT)
  list(APPEND options TAPVM_JIT=n)
endif()
if(TAPVM_SPARSE)
  list(APPEND options C=2 CF=-Wsparse-error)
endif()

# Only Kbuild knows whether the kernel has changed, so it is asked every time.
add_custom_target(module ${by_default}
  COMMAND make -s -C ${TAPVM_KERNEL_DIR} M=${tree} ${options} modules
  COMMENT "Building tapvm.ko for ${TAPVM_KERNEL_DIR}"
  VERBATIM)

set(installed src/tapvm-${PROJECT_VERSION})
foreach(source IN LISTS sources)
  get_filename_component(folder ${source} DIRECTORY)
  install(FILES ${top}/${source} DESTINATION ${installed}/${folder} COMPONENT dkms)
endforeach()
# A pattern for the releases of the oldest series and later ones.
file(STRINGS kernels.h oldest REGEX OLDEST_KERNEL)
string(REGEX MATCH "([0-9]+)\\.([0-9]+)" oldest "${oldest}")
math(EXPR next_major "${CMAKE_MATCH_1} + 1")
foreach(minor RANGE ${CMAKE_MATCH_2} 19)
  list(APPEND minors ${minor})
endforeach()
list(JOIN minors | minors)
set(new_enough "^(${CMAKE_MATCH_1}\\.(${minors})[^0-9]|[${next_major}-9]\\.|[1-9][0-9])")
configure_file(dkms.conf.in ${CMAKE_BINARY_DIR}/dkms.conf @ONLY)
install(FILES Kbuild dkms.mk ${tree}/VERSION ${CMAKE_BINARY_DIR}/dkms.conf
        DESTINATION ${installed} COMPONENT dkms)

configure_file(install_module.cmake.in ${CMAKE_BINARY_DIR}/install_module.cmake @ONLY)
install(SCRIPT ${CMAKE_BINARY_DIR}/install_module.cmake COMPONENT module EXCLUDE_FROM_ALL)
