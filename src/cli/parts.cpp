#include "cli/parts.hpp"

#include "db/jdbc/driver.hpp"
#include "db/mysql/driver.hpp"
#include "db/odbc/driver.hpp"
#include "db/postgres/driver.hpp"
#include "db/sqlite/driver.hpp"
#include "sink/file/file_sink.hpp"
#include "sink/http/http_sink.hpp"
#include "sink/kafka/kafka_sink.hpp"
#include "sink/nats/nats_sink.hpp"
#include "sink/rabbitmq/rabbitmq_sink.hpp"
#include "sink/sql/sql_sink.hpp"
#include "sink/stdout/stdout_sink.hpp"
#include "source/events/events_source.hpp"
#include "source/query/query_source.hpp"
#include "source/table/table_source.hpp"

namespace rowcall::cli {

const engine::Parts& parts() {
  static const engine::Parts table{
      .drivers = {db::postgres_driver(), db::sqlite_driver(), db::mysql_driver(), db::odbc_driver(),
                  db::jdbc_driver()},
      .sinks = {sink::kafka_kind(), sink::rabbitmq_kind(), sink::nats_kind(), sink::sql_kind(),
                sink::file_kind(), sink::http_kind(), sink::stdout_kind()},
      .sources = {source::table_kind(), source::query_kind(), source::events_kind()}};
  return table;
}

}  // namespace rowcall::cli
