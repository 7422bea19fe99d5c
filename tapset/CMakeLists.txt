# SPDX-License-Identifier: GPL-2.0-or-later
# The tapset, built into the compiler with an index of the names that each file defines.
find_program(TAPVM_PYTHON python3 HINTS /usr/bin NO_CMAKE_FIND_ROOT_PATH REQUIRED)

file(GLOB_RECURSE files CONFIGURE_DEPENDS *.stp *.stpm)
add_custom_command(
  OUTPUT builtin.cpp
  COMMAND ${TAPVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/embed.py builtin.cpp ${files}
  DEPENDS embed.py ${files}
  COMMENT "Embedding the tapset")
add_library(tapvm_tapset STATIC ${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp)
