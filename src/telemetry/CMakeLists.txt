pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

rowcall_library(telemetry USES core LINKS PkgConfig::systemd)
target_compile_definitions(rowcall_telemetry PRIVATE ROWCALL_VERSION="${PROJECT_VERSION}")
