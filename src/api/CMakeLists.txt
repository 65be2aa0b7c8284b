pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

rowcall_library(api
  USES core console config db format schedule state telemetry auth flow sink source engine generate
  LINKS PkgConfig::microhttpd)
target_compile_definitions(rowcall_api PRIVATE ROWCALL_VERSION="${PROJECT_VERSION}")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(READ openapi.json openapi)
file(CONFIGURE OUTPUT api/openapi.inc CONTENT "R\"json(@openapi@)json\"\n" @ONLY)
target_include_directories(rowcall_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
