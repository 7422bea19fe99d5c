# SPDX-License-Identifier: GPL-2.0-or-later
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tapvm_base STATIC ${sources})
target_link_libraries(tapvm_base PUBLIC fmt::fmt PRIVATE z)
target_compile_definitions(tapvm_base PRIVATE _FILE_OFFSET_BITS=64)
