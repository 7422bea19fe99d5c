# SPDX-License-Identifier: GPL-2.0-or-later
# Debian has no static fmt, so a device build uses only its headers.
if(NOT TARGET fmt::fmt)
  add_library(fmt::fmt INTERFACE IMPORTED)
  # A fixed separator keeps std::locale, with its size and start-up cost, out of the commands.
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY FMT_STATIC_THOUSANDS_SEPARATOR=44)
endif()
