# Defines rowcall_kafka_client. Debian 12's librdkafka cannot log in to Kafka 4 with SCRAM, so ./dev
# fetches the current one from its makers. Where that is present, it is linked in place of the
# system's and installed beside the binary. The headers are always the system's.

pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
file(GLOB fetched CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.cache/rdkafka/*.libs/librdkafka*.so.1)

add_library(rowcall_kafka_client INTERFACE)
if(fetched)
  target_include_directories(rowcall_kafka_client SYSTEM INTERFACE ${rdkafka_INCLUDE_DIRS})
  target_link_libraries(rowcall_kafka_client INTERFACE ${fetched})
  install(FILES ${fetched} DESTINATION lib/rowcall)
  file(GLOB licence ${PROJECT_SOURCE_DIR}/.cache/rdkafka/*.dist-info/licenses/LICENSE*)
  install(FILES ${licence} DESTINATION share/doc/rowcall RENAME LICENSE.librdkafka)
  set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/rowcall")
else()
  target_link_libraries(rowcall_kafka_client INTERFACE PkgConfig::rdkafka)
endif()
