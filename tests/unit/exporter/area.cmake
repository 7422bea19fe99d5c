# SPDX-License-Identifier: GPL-2.0-or-later
target_link_libraries(exporter_tests PRIVATE tapvm_metrics)
add_test(NAME exporter-http COMMAND /usr/bin/python3 -m unittest tests.unit.exporter.http_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
