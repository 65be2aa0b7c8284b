#pragma once

#include <span>
#include <string_view>

namespace rowcall::console {

/// A file of the web console, embedded in the binary.
struct File {
  /// As in a URL: `/index.html`.
  std::string_view path;
  std::string_view content_type;
  std::string_view bytes;
  /// A digest of the bytes, in quotes, as the ETag header takes it.
  std::string_view etag;
};

std::span<const File> files();

}  // namespace rowcall::console
