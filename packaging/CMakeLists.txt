# What `cmake --install` puts beside the binary, and the Debian package.

add_custom_command(
  OUTPUT rowcall.1.gz
  COMMAND rowcall man-page > rowcall.1
  COMMAND gzip -9nf rowcall.1
  DEPENDS rowcall
  VERBATIM)
add_custom_target(manual ALL DEPENDS rowcall.1.gz)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rowcall.1.gz DESTINATION share/man/man1)
install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME rowcall)
install(FILES ../README.md DESTINATION share/doc/rowcall)
install(DIRECTORY ../docs ../examples ../monitoring DESTINATION share/doc/rowcall
        PATTERN state EXCLUDE)

# These name the package's own paths and user, so only it has them.
install(FILES rowcall.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES rowcall.yaml DESTINATION /etc/rowcall COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} rowcall Unspecified / ${PROJECT_BINARY_DIR} rowcall service /)
set(CPACK_PACKAGE_CONTACT "The rowcall maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Database poller that skips no row")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Watches SQL tables, runs each new row through a flow, and delivers it to\nKafka and other systems.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)
