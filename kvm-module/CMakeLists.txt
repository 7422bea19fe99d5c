# Builds tapvm.ko with Kbuild: target `module`. This folder also works as a project of its own.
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
  ${top}/bytecode/*.[ch] ${top}/bytecode/*.def ${top}/kvm-module/*.[ch] ${top}/kvm-module/*.def)
file(GLOB_RECURSE links ${tree}/bytecode/*.[ch] ${tree}/kvm-module/*.[ch])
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

set(options TAPVM_RELEASE=${PROJECT_VERSION})
if(TAPVM_KERNEL_ARCH)
  list(APPEND options ARCH=${TAPVM_KERNEL_ARCH})
endif()
if(TAPVM_CROSS_COMPILE)
  list(APPEND options CROSS_COMPILE=${TAPVM_CROSS_COMPILE})
endif()
if(NOT TAPVM_JIT)
  list(APPEND options TAPVM_JIT=n)
endif()
if(TAPVM_SPARSE)
  list(APPEND options C=2 CF=-Wsparse-error)
endif()

list(TRANSFORM sources PREPEND ${top}/)
add_custom_command(OUTPUT ${tree}/tapvm.ko
  COMMAND make -s -C ${TAPVM_KERNEL_DIR} M=${tree} ${options} modules
  COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${tree}/tapvm.ko
  DEPENDS ${sources} Kbuild
  COMMENT "Building tapvm.ko for ${TAPVM_KERNEL_DIR}"
  VERBATIM)
add_custom_target(module ${by_default} DEPENDS ${tree}/tapvm.ko)
