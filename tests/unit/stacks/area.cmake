# SPDX-License-Identifier: GPL-2.0-or-later
target_link_libraries(stacks_tests PRIVATE dw)
