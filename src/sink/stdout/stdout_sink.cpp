#include "sink/stdout/stdout_sink.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "sink/lines.hpp"
#include "sink/system_error.hpp"
#include "sink/worker.hpp"

// Standard output is shared with other processes, so it cannot be made non-blocking. Instead each
// write waits until there is room, and is no larger than PIPE_BUF, which a pipe takes whole.

namespace rowcall::sink {
namespace {

constexpr std::string_view output_name = "standard output";

/// What all the stdout sinks of the process share.
struct Output {
  std::mutex mutex;
  /// A write failed inside a line, which must be ended before the next starts.
  bool inside_line = false;
};

Output& shared_output() {
  static Output output;
  return output;
}

/// Waits a moment for room. An output that has failed counts as ready, so that the write says why.
bool output_ready(int milliseconds) {
  pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
  return ::poll(&output, 1, milliseconds) > 0;
}

/// Whether to start on `size` bytes, more than PIPE_BUF. Not while a pipe could take only some of
/// them and would take more once it is read.
bool pipe_has_room(std::size_t size) {
  int capacity = ::fcntl(STDOUT_FILENO, F_GETPIPE_SZ);
  if (capacity < 0) return true;
  constexpr int largest_pipe = 1 << 20;
  if (capacity < largest_pipe)
    capacity = std::max(capacity, ::fcntl(STDOUT_FILENO, F_SETPIPE_SZ, largest_pipe));
  int unread = 0;
  pollfd reader{.fd = STDOUT_FILENO};
  const bool closed = ::poll(&reader, 1, 0) > 0;
  if (closed || ::ioctl(STDOUT_FILENO, FIONREAD, &unread) != 0 || unread == 0) return true;
  // A pipe counts in pages, and ours are at least half full on average.
  return size + 2 * static_cast<std::size_t>(unread + ::getpagesize()) <=
         static_cast<std::size_t>(capacity);
}

class StdoutSink final : public Sink {
 public:
  std::string check(const Deadline& /*deadline*/) override {
    if (::fcntl(STDOUT_FILENO, F_GETFL) < 0) throw system_error("write to", output_name);
    return "Messages go to standard output.";
  }

  void expect(const Feed& feed) override { require_lines(*feed.blank); }

  void write(std::shared_ptr<Shipment> shipment) override { worker_.add(std::move(shipment)); }

  std::optional<Error> trouble() const override {
    if (!blocked_) return std::nullopt;
    return Error(ErrorKind::transient, "Standard output is full, and is not being read.");
  }

 private:
  void send(Shipments shipments, const Deadline& closing) {
    Shipment& shipment = *shipments[0];
    const Batch& batch = *shipment.batch;
    std::string lines;
    std::vector<Outcome*> gathered;
    const auto flush = [&] {
      if (!lines.empty()) write_lines(lines, gathered, *shipment.stream, closing);
      lines.clear();
      gathered.clear();
    };
    for (Outcome& outcome : shipment.outcomes) {
      // What comes before a message that will be rejected goes out before that can halt the stream.
      const std::string_view body = batch.text(batch.messages[outcome.message].body);
      if (lines.size() + body.size() >= PIPE_BUF || !fits_on_a_line(body)) flush();
      if (shipment.stream->halted) return;
      if (!line_of(shipment, outcome)) continue;
      lines.reserve(lines.size() + body.size() + 1);
      lines.append(body) += '\n';
      gathered.push_back(&outcome);
    }
    flush();
  }

  /// Accepts each outcome as its line ends. Once begun, `lines` are finished despite a halt.
  void write_lines(std::string_view lines, std::span<Outcome*> outcomes, const Stream& stream,
                   const Deadline& closing) {
    Output& output = shared_output();
    std::unique_lock lock(output.mutex, std::defer_lock);
    for (Duration pause(100);; pause = std::min(2 * pause, Duration(20'000))) {
      if (stream.halted) return;
      if (lock.try_lock()) {
        if (output_ready(50) && (lines.size() <= PIPE_BUF || pipe_has_room(lines.size()))) break;
        lock.unlock();
      }
      blocked_ = true;
      closing.sleep(pause);
    }
    if (output.inside_line) write_some("\n", closing);
    output.inside_line = false;
    while (!lines.empty()) {
      const std::string_view written = write_some(lines, closing);
      for (auto ended = std::ranges::count(written, '\n'); ended > 0; --ended) {
        outcomes.front()->verdict = Verdict::accepted;
        outcomes = outcomes.subspan(1);
      }
      output.inside_line = !written.ends_with('\n');
      lines.remove_prefix(written.size());
    }
  }

  /// Gives the start of `bytes` that was written, which is never empty.
  std::string_view write_some(std::string_view bytes, const Deadline& closing) {
    while (true) {
      blocked_ = !output_ready(50);
      if (!blocked_) {
        const ssize_t count =
            ::write(STDOUT_FILENO, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF));
        if (count > 0) return bytes.substr(0, count);
        if (errno != EAGAIN && errno != EINTR) throw system_error("write to", output_name);
      }
      closing.check(output_name);
    }
  }

  std::atomic<bool> blocked_ = false;
  Worker worker_{Worker::Takes::one_at_a_time, std::bind_front(&StdoutSink::send, this)};
};

}  // namespace

Kind stdout_kind() {
  return {.setting = {.name = "stdout",
                      .kind = Setting::Kind::group,
                      .help = "Writes one message a line to standard output. A message that holds "
                              "a line feed is parked."},
          .make = [](const Settings&) -> std::unique_ptr<Sink> {
            return std::make_unique<StdoutSink>();
          }};
}

}  // namespace rowcall::sink
