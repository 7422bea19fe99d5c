# The user-space build. kvm-module/Kbuild compiles the same sources into the module.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(tapvm_bytecode STATIC ${sources})
target_include_directories(tapvm_bytecode PRIVATE platform/hosted)
# The kernel's rules for aliasing, which the same code relies on there.
target_compile_options(tapvm_bytecode PRIVATE -fno-strict-aliasing)
