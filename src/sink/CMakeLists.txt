pkg_check_modules(rabbitmq REQUIRED IMPORTED_TARGET librabbitmq)
pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats)
find_package(OpenSSL REQUIRED)

rowcall_library(sink
  USES core db http
  LINKS rowcall_kafka_client PkgConfig::rabbitmq PkgConfig::nats OpenSSL::SSL)
