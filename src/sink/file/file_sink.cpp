#include "sink/file/file_sink.hpp"

#include "sink/file/folder_sink.hpp"
#include "sink/file/line_sink.hpp"
#include "sink/file/rotation.hpp"

namespace rowcall::sink {

Kind file_kind() {
  return {
      .setting = {.name = "file",
                  .kind = Setting::Kind::group,
                  .help = "Writes messages to disk. A message is accepted once it is synced.",
                  .fields = {{.name = "path",
                              .kind = Setting::Kind::path,
                              .help = "The file to add to, one message a line. A message that "
                                      "holds a line feed is parked."},
                             {.name = "folder",
                              .kind = Setting::Kind::path,
                              .help = "The folder in which each message gets a file of its own."},
                             Rotation::setting()},
                  .one_of = {"path", "folder"}},
      .make = [](const Settings& settings) {
        if (settings.has("path"))
          return make_line_sink(settings["path"].path(), settings["rotate"]);
        if (settings.has("rotate")) settings["rotate"].fail("`rotate` needs `path`, not `folder`.");
        return make_folder_sink(settings["folder"].path());
      }};
}

}  // namespace rowcall::sink
