#pragma once

#include <memory>
#include <thread>

#include "cli/line_socket.hpp"
#include "cli/state_folder.hpp"
#include "engine/control/operations.hpp"

namespace rowcall::cli {

/// The process that holds an embedded state. It runs the engine, and answers the commands of
/// others: all of them under `rowcall run`, and only `status` while it is a command itself.
///
/// A call is `{config, request}`. Its answer is `{result}`, `{error, usage}` or `{busy}`.
class Holder {
 public:
  /// `folder` must be locked, and outlive this.
  Holder(const StateFolder& folder, const engine::Setup& setup);
  ~Holder();

  engine::Supervisor& supervisor() { return supervisor_; }

 private:
  void serve();
  engine::Json answer(const std::string& call);

  const StateFolder& folder_;
  std::filesystem::path config_;
  engine::Supervisor supervisor_;
  LineSocket socket_;
  std::thread server_;
};

using engine::line_of;

}  // namespace rowcall::cli
