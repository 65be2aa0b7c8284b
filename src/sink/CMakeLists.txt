pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(rabbitmq REQUIRED IMPORTED_TARGET librabbitmq)
pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats)
find_package(OpenSSL REQUIRED)

rowcall_library(sink
  USES core db http
  LINKS PkgConfig::rdkafka PkgConfig::rabbitmq PkgConfig::nats OpenSSL::SSL)
