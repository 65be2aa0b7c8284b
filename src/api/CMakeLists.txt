pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

rowcall_library(api
  USES core config db format schedule state telemetry auth flow sink source engine
  LINKS PkgConfig::microhttpd)
