# SPDX-License-Identifier: GPL-2.0-or-later
# The parts of the native generator that come from the runtime's C.
file(GLOB runtime_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/bytecode/*/*.[ch] ${PROJECT_SOURCE_DIR}/bytecode/*/*.def
  ${PROJECT_SOURCE_DIR}/kvm-module/native/*.h ${PROJECT_SOURCE_DIR}/kvm-module/platform/*.h)
add_custom_command(
  OUTPUT native_runtime.cpp
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}
          ${TAPVM_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/embed_runtime.py native_runtime.cpp
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/embed_runtime.py ${runtime_sources}
  COMMENT "Embedding the runtime's headers")

target_sources(tapvm_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/native_runtime.cpp native/forms.c)
set_source_files_properties(native/forms.c PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/bytecode/platform/hosted
  COMPILE_OPTIONS "-fno-strict-aliasing;-Wno-unused-parameter")
