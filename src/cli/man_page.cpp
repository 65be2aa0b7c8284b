#include "cli/man_page.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace rowcall::cli {
namespace {

constexpr std::string_view man_page_end = R"(.SH EXIT STATUS
0 for success, 1 when something failed or was parked, and 2 for a wrong call or configuration.
.SH FILES
.TP
.I ./rowcall.yaml
The configuration, unless \fB\-c\fR names another. \fBrowcall settings\fR explains its keys.
.TP
.I /etc/rowcall/rowcall.yaml
The configuration of the packaged service.
.TP
.I /usr/share/doc/rowcall
The manual, examples, alert rules and a dashboard.
)";

std::string troff_text(std::string_view text) {
  std::string escaped = "\\&";
  for (const char byte : text)
    escaped += byte == '-' ? "\\-" : byte == '\\' ? "\\e" : std::string(1, byte);
  return escaped;
}

void describe_commands(const CLI::App& parent, const std::string& words, std::string& page) {
  for (const CLI::App* command : parent.get_subcommands({})) {
    if (command->get_group().empty()) continue;
    const std::string call = words + ' ' + command->get_name();
    if (!command->get_subcommands({}).empty()) {
      describe_commands(*command, call, page);
      continue;
    }
    page += fmt::format(".SS {}\n{}.\n", troff_text(call), troff_text(command->get_description()));
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      const std::string usual = option->get_default_str();
      page += fmt::format(".TP\n.{} {}\n{}{}.\n", option->get_positional() ? 'I' : 'B',
                          troff_text(option->get_name(option->get_positional(), true)),
                          troff_text(option->get_description()),
                          usual.empty() ? "" : troff_text("; by default " + usual));
    }
  }
}

}  // namespace

std::string man_page(const CLI::App& program) {
  std::string page = fmt::format(
      ".TH ROWCALL 1 \"\" \"rowcall {}\"\n.SH NAME\nrowcall \\- database poller that skips no row\n"
      ".SH SYNOPSIS\n.B rowcall\n.I command\n[\\fIarguments\\fR]\n.SH DESCRIPTION\n{}\n.SH "
      "COMMANDS\n",
      ROWCALL_VERSION, troff_text(program.get_description()));
  describe_commands(program, "rowcall", page);
  return page += man_page_end;
}

}  // namespace rowcall::cli
