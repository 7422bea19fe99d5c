# SPDX-License-Identifier: GPL-2.0-or-later
add_dependencies(loader_tests tapvm tapvm-run)
set_source_files_properties(unit/loader/sandbox.cpp PROPERTIES
                            COMPILE_DEFINITIONS TAPVM_COMMANDS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
