# SPDX-License-Identifier: GPL-2.0-or-later
# A toolchain file for small static commands. TAPVM_CROSS_COMPILE is the tools' prefix, and
# TAPVM_SYSROOT holds the device's libraries as Debian's -dev packages lay them out.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TAPVM_CROSS_COMPILE TAPVM_SYSROOT)
string(REGEX REPLACE "^.*/|-$" "" triplet ${TAPVM_CROSS_COMPILE})
string(REGEX REPLACE "-.*" "" CMAKE_SYSTEM_PROCESSOR ${triplet})
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${TAPVM_CROSS_COMPILE}gcc)
set(CMAKE_CXX_COMPILER ${TAPVM_CROSS_COMPILE}g++)
# The plain ones can index objects for link-time optimization only if they find GCC's plugin.
find_program(CMAKE_AR ${TAPVM_CROSS_COMPILE}gcc-ar NO_CMAKE_FIND_ROOT_PATH)
find_program(CMAKE_RANLIB ${TAPVM_CROSS_COMPILE}gcc-ranlib NO_CMAKE_FIND_ROOT_PATH)

set(CMAKE_FIND_ROOT_PATH ${TAPVM_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(TAPVM_ZYDIS OFF CACHE BOOL "No device runs x86 programs")
set(fmt_DIR ${CMAKE_CURRENT_LIST_DIR} CACHE PATH "Where fmt-config.cmake is")
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${TAPVM_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${TAPVM_SYSROOT}/usr/lib/${triplet}/pkgconfig)

set(flags "-ffunction-sections -fdata-sections -fno-pie -isystem ${TAPVM_SYSROOT}/usr/include")
set(CMAKE_C_FLAGS_INIT ${flags})
# GCC would note at length that its version 7.1 changed how some arguments are passed.
set(CMAKE_CXX_FLAGS_INIT "${flags} -flto -Wno-psabi")
set(CMAKE_EXE_LINKER_FLAGS_INIT
    "-static -no-pie -s -flto=auto -Wl,--gc-sections -L${TAPVM_SYSROOT}/usr/lib/${triplet}")
