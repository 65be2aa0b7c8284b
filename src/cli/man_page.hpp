#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}  // namespace CLI

namespace rowcall::cli {

/// rowcall(1) in troff, from the declarations of the commands.
std::string man_page(const CLI::App& program);

}  // namespace rowcall::cli
