#pragma once

#include <memory>

#include "format/body.hpp"

namespace rowcall::format {

/// A CloudEvent in structured mode, as JSON, whose data is what `data` writes. `options` must
/// outlive it.
std::unique_ptr<Body> make_envelope(std::unique_ptr<Body> data, const Options& options,
                                    const Columns& records, const Columns& rows);

}  // namespace rowcall::format
