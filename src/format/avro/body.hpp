#pragma once

#include <memory>

#include "format/avro/options.hpp"
#include "format/body.hpp"

namespace rowcall::format::avro {

/// `registry` is set if the framing needs one, and must outlive the body.
std::unique_ptr<Body> make_body(const Options& options, const Columns& records, Registry* registry);

}  // namespace rowcall::format::avro
