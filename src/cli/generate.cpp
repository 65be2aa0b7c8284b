#include <fmt/core.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/inspection.hpp"
#include "cli/new_file.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "generate/service.hpp"

namespace rowcall::cli {
Exit generate_service(const Arguments& arguments) {
  const engine::Setup setup = current_setup(arguments);
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.path) / "");
  const std::filesystem::path named = folder.has_filename() ? folder : folder.parent_path();
  const generate::Service service =
      generate::make_service(setup, *setup.state().copy(), named.filename().string(), {});
  for (const generate::File& file : service.files) {
    const std::filesystem::path path = folder / file.path;
    if (std::filesystem::exists(path) && std::filesystem::equivalent(path, setup.file())) {
      throw UsageError(
          fmt::format("{} is the configuration itself. Name another folder.", path.string()));
    }
    refuse_to_replace(path, arguments.force);
  }
  for (const generate::File& file : service.files) {
    const std::filesystem::path path = folder / file.path;
    std::filesystem::create_directories(path.parent_path());
    write_file(path, file.content, file.is_executable ? FileUse::program : FileUse::text);
  }
  for (const std::string& omission : service.omissions) say(printable(omission));
  say(fmt::format("Wrote {} into {}. Its README.md says how to start it.",
                  counted(std::ssize(service.files), "file"), arguments.path));
  return Exit::success;
}

}  // namespace rowcall::cli
