#include "sink/nats/nats_sink.hpp"

namespace rowcall::sink {

Kind nats_kind() { return {.setting = {.name = "nats", .kind = Setting::Kind::group}}; }

}  // namespace rowcall::sink
