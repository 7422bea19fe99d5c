# SPDX-License-Identifier: GPL-2.0-or-later
if(TARGET tapvm)
  add_test(NAME generator
           COMMAND /usr/bin/python3 -m tests.generator.check --tapvm $<TARGET_FILE:tapvm>
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
