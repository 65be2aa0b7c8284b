find_package(CLI11 REQUIRED)

rowcall_library(cli
  USES core config db format state telemetry auth sink source engine generate migrate api
  LINKS CLI11::CLI11)
target_compile_definitions(rowcall_cli PRIVATE ROWCALL_VERSION="${PROJECT_VERSION}")

# `main` is in the library, which has all the sources of this folder.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(rowcall ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(rowcall PRIVATE rowcall_cli)
set_target_properties(rowcall PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS rowcall)
