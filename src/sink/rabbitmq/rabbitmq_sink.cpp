#include "sink/rabbitmq/rabbitmq_sink.hpp"

namespace rowcall::sink {

Kind rabbitmq_kind() { return {.setting = {.name = "rabbitmq", .kind = Setting::Kind::group}}; }

}  // namespace rowcall::sink
