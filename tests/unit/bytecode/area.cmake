# SPDX-License-Identifier: GPL-2.0-or-later
# rules_test.cpp stands between the verifier and its refusals.
target_link_options(bytecode_tests PRIVATE -Wl,--wrap=tvm_refuse)
# packed_stack_test.cpp handles strings as the runtime does.
target_include_directories(bytecode_tests SYSTEM PRIVATE
  ${PROJECT_SOURCE_DIR}/bytecode/platform/hosted)
