#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace rowcall::cli {

enum class FileUse : std::uint8_t { text, program, secret };

/// Throws UsageError if `path` is there, unless `force`.
void refuse_to_replace(const std::filesystem::path& path, bool force);

/// Writes a whole file. Only its owner can read a `secret`. Throws Error.
void write_file(const std::filesystem::path& path, std::string_view text,
                FileUse use = FileUse::text);

}  // namespace rowcall::cli
