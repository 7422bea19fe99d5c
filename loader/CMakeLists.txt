# SPDX-License-Identifier: GPL-2.0-or-later
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(commands/tapvm(-run|-exporter|/editor)?|loader/exporter)/[^/]*$")
add_library(tapvm_loader STATIC ${sources})
target_link_libraries(tapvm_loader PUBLIC tapvm_base tapvm_bytecode fmt::fmt Threads::Threads z
                      tapvm_compiler)
target_compile_definitions(tapvm_loader PUBLIC _FILE_OFFSET_BITS=64
                           PRIVATE TAPVM_VERSION="${PROJECT_VERSION}")

# A library of its own, so that no other command links libevent.
find_package(PkgConfig REQUIRED)
pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_extra>=2.1 libevent_core)
file(GLOB sources CONFIGURE_DEPENDS exporter/*.cpp)
add_library(tapvm_metrics STATIC ${sources})
target_link_libraries(tapvm_metrics PUBLIC tapvm_loader PRIVATE PkgConfig::EVENT)

foreach(command tapvm tapvm-run tapvm-exporter)
  file(GLOB sources CONFIGURE_DEPENDS commands/${command}/*.cpp)
  add_executable(${command} ${sources})
  target_link_libraries(${command} PRIVATE tapvm_loader)
endforeach()
target_link_libraries(tapvm-exporter PRIVATE tapvm_metrics)

target_compile_definitions(tapvm PRIVATE TAPVM_LANGUAGE_SERVER=$<BOOL:${TAPVM_LANGUAGE_SERVER}>)
if(TAPVM_LANGUAGE_SERVER)
  find_package(nlohmann_json 3.7 REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS commands/tapvm/editor/*.cpp)
  target_sources(tapvm PRIVATE ${sources})
  target_link_libraries(tapvm PRIVATE nlohmann_json::nlohmann_json)
endif()

# Under this name, tapvm-run merges bulk files.
add_custom_command(TARGET tapvm-run POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink tapvm-run
                           $<TARGET_FILE_DIR:tapvm-run>/tapvm-merge)
