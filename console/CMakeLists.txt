# Bundles the web console and embeds it. npm works on a copy in the build folder, so that builds and
# the linter, which installs its tools here, can run side by side.

find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(manifest ${here}/package.json ${here}/package-lock.json ${here}/.npmrc)
set(scripts ${here}/build.js ${here}/tsconfig.json)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS src/*)

add_custom_command(
  OUTPUT packages.installed
  COMMAND ${CMAKE_COMMAND} -E copy ${manifest} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch packages.installed
  DEPENDS ${manifest}
  COMMENT "Installing the console's packages"
  VERBATIM)

add_custom_command(
  OUTPUT files.cpp
  COMMAND ${CMAKE_COMMAND} -E rm -rf src dist
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${here}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${scripts} .
  COMMAND ${NODE} build.js
  DEPENDS packages.installed ${scripts} ${pages}
  COMMENT "Bundling the console"
  VERBATIM)

add_library(rowcall_console STATIC files.cpp)
target_include_directories(rowcall_console PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(rowcall_console PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
