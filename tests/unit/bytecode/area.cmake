# SPDX-License-Identifier: GPL-2.0-or-later
# rules_test.cpp stands between the verifier and its refusals.
target_link_options(bytecode_tests PRIVATE -Wl,--wrap=tvm_refuse)
