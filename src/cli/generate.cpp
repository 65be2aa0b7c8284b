#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/commands.hpp"
#include "cli/inspection.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "generate/service.hpp"

namespace rowcall::cli {
namespace {

void refuse_to_replace(const std::filesystem::path& path, const engine::Setup& setup, bool force) {
  if (!std::filesystem::exists(path)) return;
  if (std::filesystem::equivalent(path, setup.file()))
    throw UsageError(
        fmt::format("{} is the configuration itself. Name another folder.", path.string()));
  if (!force)
    throw UsageError(fmt::format("{} is there already. Add --force to replace it.", path.string()));
}

void write_generated(const std::filesystem::path& path, const generate::File& file) {
  using std::filesystem::perms;
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << file.content << std::flush)) {
    throw Error(ErrorKind::bad_setup,
                fmt::format("The file {} cannot be written: {}.", path.string(),
                            std::generic_category().message(errno)));
  }
  if (!file.is_executable) return;
  std::filesystem::permissions(path, perms::owner_exec | perms::group_exec | perms::others_exec,
                               std::filesystem::perm_options::add);
}

}  // namespace

Exit generate_service(const Arguments& arguments) {
  const engine::Setup setup = current_setup(arguments);
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.path) / "");
  const std::filesystem::path named = folder.has_filename() ? folder : folder.parent_path();
  const generate::Service service =
      generate::make_service(setup, *setup.state().copy(), named.filename().string(), {});
  for (const generate::File& file : service.files)
    refuse_to_replace(folder / file.path, setup, arguments.force);
  for (const generate::File& file : service.files) write_generated(folder / file.path, file);
  for (const std::string& omission : service.omissions) say(printable(omission));
  say(fmt::format("Wrote {} into {}. Its README.md says how to start it.",
                  counted(std::ssize(service.files), "file"), arguments.path));
  return Exit::success;
}

}  // namespace rowcall::cli
