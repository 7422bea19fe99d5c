# SPDX-License-Identifier: GPL-2.0-or-later
target_link_libraries(native_tests PRIVATE tapvm_loader)
