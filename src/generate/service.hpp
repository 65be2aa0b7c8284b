#pragma once

#include <string>
#include <vector>

#include "engine/settings/setup.hpp"

namespace rowcall::generate {

struct File {
  /// Relative to the service's folder, with no more than 100 bytes.
  std::string path;
  std::string content;
  bool is_executable = false;
};

/// A service that is ready to deploy. It holds no secret.
struct Service {
  std::vector<File> files;
  /// Why schemas are missing, as sentences. The README has them too.
  std::vector<std::string> omissions;
};

/// `name` is made fit for a unit and for Kubernetes. The databases are asked for the schemas, and
/// nothing is changed. Throws Error if the state cannot be read.
Service make_service(const engine::Setup& setup, state::Store& store, std::string_view name,
                     const Deadline& deadline);

/// The files as a tar archive, within `folder`, which has no more than 155 bytes.
std::string tar_archive(const Service& service, std::string_view folder);

}  // namespace rowcall::generate
