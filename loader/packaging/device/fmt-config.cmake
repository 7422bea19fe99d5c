# SPDX-License-Identifier: GPL-2.0-or-later
# Debian has no static fmt, so a device build compiles one from the headers.
if(NOT TARGET fmt)
  add_library(fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cc)  # As .cpp, the loader would take it.
  add_library(fmt::fmt ALIAS fmt)
  # A fixed separator keeps std::locale, with its size and start-up cost, out of the commands.
  target_compile_definitions(fmt PUBLIC FMT_STATIC_THOUSANDS_SEPARATOR=44)
endif()
