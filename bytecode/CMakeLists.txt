# The user-space build. kvm-module/Kbuild compiles the same sources into the module.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tapvm_bytecode STATIC ${sources})
target_include_directories(tapvm_bytecode PRIVATE platform/hosted)
# As in the kernel, for which this code is written.
target_compile_options(tapvm_bytecode PRIVATE -fno-strict-aliasing -Wno-unused-parameter)
# Every line of output passes through these. Built for size, they would divide and copy by calls.
set_source_files_properties(runtime/format.c runtime/plain.c runtime/render.c PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:MinSizeRel>:-O2>")
# Otherwise GCC merges the interpreter's indirect jumps into one, which predicts badly.
set_source_files_properties(interpreter/interpreter.c PROPERTIES COMPILE_OPTIONS
  "$<$<C_COMPILER_ID:GNU>:-fno-gcse;-fno-crossjumping>")
