# SPDX-License-Identifier: GPL-2.0-or-later
# The core that the module runs, built again with ThreadSanitizer.
file(GLOB_RECURSE core CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bytecode/*.c)
add_executable(race race.cpp ${core})
target_include_directories(race PRIVATE ${PROJECT_SOURCE_DIR}/bytecode/platform/hosted)
target_compile_options(race PRIVATE -fsanitize=thread -g1 -O1
                       $<$<COMPILE_LANGUAGE:C>:-fno-strict-aliasing -Wno-unused-parameter>)
target_link_options(race PRIVATE -fsanitize=thread)
target_link_libraries(race PRIVATE fmt::fmt)
add_test(NAME threads
         COMMAND /usr/bin/python3 -m tests.threads.check $<TARGET_FILE:tapvm> $<TARGET_FILE:race>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
