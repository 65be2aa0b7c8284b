#include "sink/sql/sql_sink.hpp"

namespace rowcall::sink {

Kind sql_kind() { return {.setting = {.name = "sql", .kind = Setting::Kind::group}}; }

}  // namespace rowcall::sink
