# SPDX-License-Identifier: GPL-2.0-or-later
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/commands/tapvm(-run)?/[^/]*$")
add_library(tapvm_loader STATIC ${sources})
target_link_libraries(tapvm_loader PUBLIC tapvm_bytecode fmt::fmt Threads::Threads z)
target_compile_definitions(tapvm_loader PUBLIC _FILE_OFFSET_BITS=64
                           PRIVATE TAPVM_VERSION="${PROJECT_VERSION}")

foreach(command tapvm tapvm-run)
  file(GLOB sources CONFIGURE_DEPENDS commands/${command}/*.cpp)
  add_executable(${command} ${sources})
  target_link_libraries(${command} PRIVATE tapvm_loader)
endforeach()
target_link_libraries(tapvm PRIVATE tapvm_compiler)

# Under this name, tapvm-run merges bulk files.
add_custom_command(TARGET tapvm-run POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink tapvm-run
                           $<TARGET_FILE_DIR:tapvm-run>/tapvm-merge)
