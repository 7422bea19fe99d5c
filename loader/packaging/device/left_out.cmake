# SPDX-License-Identifier: GPL-2.0-or-later
add_library(left_out OBJECT ${CMAKE_CURRENT_LIST_DIR}/left_out.c)
link_libraries($<TARGET_OBJECTS:left_out>)
