#pragma once

#include <filesystem>

#include "sink/sink.hpp"

namespace rowcall::sink {

/// Appends each message to the file at `path`, as one line. `rotate` is as Rotation takes it.
std::unique_ptr<Sink> make_line_sink(std::filesystem::path path, const Settings& rotate);

}  // namespace rowcall::sink
