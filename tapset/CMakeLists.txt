# SPDX-License-Identifier: GPL-2.0-or-later
# The tapset, built into the compiler with an index of the names that each file defines.
# The toolbox is no part of that library: its scripts are whole programs, which --example runs.
find_program(TAPVM_PYTHON python3 HINTS /usr/bin NO_CMAKE_FIND_ROOT_PATH REQUIRED)

file(GLOB_RECURSE files CONFIGURE_DEPENDS *.stp *.stpm)
file(GLOB tools CONFIGURE_DEPENDS toolbox/*.stp)
list(REMOVE_ITEM files ${tools})
add_custom_command(
  OUTPUT builtin.cpp
  COMMAND ${TAPVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/embed.py builtin.cpp ${files}
  DEPENDS embed.py ${files}
  COMMENT "Embedding the tapset")
add_custom_command(
  OUTPUT toolbox.cpp
  COMMAND ${TAPVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/embed.py --toolbox toolbox.cpp ${tools}
  DEPENDS embed.py ${tools}
  COMMENT "Embedding the toolbox")
add_custom_command(
  OUTPUT commented.cpp
  COMMAND ${TAPVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/embed.py --commented commented.cpp ${files}
  DEPENDS embed.py ${files}
  COMMENT "Embedding the tapset's comments")
add_library(tapvm_tapset STATIC ${CMAKE_CURRENT_BINARY_DIR}/commented.cpp
                                ${CMAKE_CURRENT_BINARY_DIR}/builtin.cpp
                                ${CMAKE_CURRENT_BINARY_DIR}/toolbox.cpp)
