# SPDX-License-Identifier: GPL-2.0-or-later
# What `cmake --install` installs, but for the module's sources.
set(TAPVM_SYSTEMD_DIR lib/systemd/system CACHE STRING "Where systemd units go, from the prefix")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME commands)

install(TARGETS tapvm tapvm-run tapvm-exporter)
install(FILES $<TARGET_FILE_DIR:tapvm-run>/tapvm-merge TYPE BIN)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tapset/toolbox DESTINATION ${CMAKE_INSTALL_DATADIR}/tapvm
        FILES_MATCHING PATTERN *.stp)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/doc TYPE DOC)

set(commands tapvm tapvm-run tapvm-merge tapvm-exporter)
foreach(command IN LISTS commands)
  install(FILES completion.bash RENAME ${command}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

# The pages take their options from the commands, so those must run here.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(command IN LISTS commands)
    add_custom_command(OUTPUT ${command}.1
      COMMAND ${TAPVM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/man/fill.py $<TARGET_FILE_DIR:tapvm>
              ${CMAKE_CURRENT_SOURCE_DIR}/man/${command}.1.in ${command}.1
              ${PROJECT_VERSION} ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}
      DEPENDS man/fill.py man/${command}.1.in tapvm tapvm-run tapvm-exporter
      VERBATIM)
    list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${command}.1)
  endforeach()
  add_custom_target(man ALL DEPENDS ${pages})
  install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# Units name the commands by their full paths, which `cmake --install --prefix` can still change.
foreach(unit tapvm@.service tapvm-exporter.service)
  install(CODE "
    set(bindir \"${CMAKE_INSTALL_BINDIR}\")
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/${unit}.in\"
                   \"${CMAKE_CURRENT_BINARY_DIR}/${unit}\" @ONLY)")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION ${TAPVM_SYSTEMD_DIR})
endforeach()

install(CODE "message(STATUS \"To have DKMS build the module, run: \"
                      \"dkms install \${CMAKE_INSTALL_PREFIX}/src/tapvm-${PROJECT_VERSION}\")"
        COMPONENT dkms)
