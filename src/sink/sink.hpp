#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/message.hpp"
#include "core/settings.hpp"
#include "core/value.hpp"

namespace rowcall::db {
class Database;
}  // namespace rowcall::db

namespace rowcall::sink {

/// The shipments of one source to one sink, which must arrive in order. Once a stream is halted
/// a sink starts to send none of its messages, and hands them back unconfirmed. A sink halts it
/// when it leaves a message unconfirmed, so that no later one overtakes; the engine halts it to
/// stop. A retry comes on a new stream, after every shipment of the old one is done.
struct Stream {
  std::atomic<bool> halted = false;
  /// Halt on a rejected message too: the source stops at a bad row rather than park it.
  bool halt_on_rejection = false;
};

enum class Verdict : std::uint8_t {
  unconfirmed,  ///< It may or may not have arrived, and will be sent again.
  accepted,     ///< The receiver has it for good.
  rejected,     ///< This one message can never be accepted, though others can.
};

/// One message of a shipment, and what became of it.
struct Outcome {
  /// Its number in the batch.
  std::uint32_t message = 0;
  Verdict verdict = Verdict::unconfirmed;
  /// The receiver's answer, or -1 where it gives none.
  std::int16_t status = -1;
  std::int32_t partition = -1;
  std::int64_t offset = -1;
};

struct Rejection {
  std::uint32_t message = 0;
  std::string reason;
};

/// Some messages of a batch on their way into one sink. From `Sink::write` until `done` is called,
/// only the sink touches it.
struct Shipment {
  std::shared_ptr<const Batch> batch;
  std::shared_ptr<Stream> stream;
  /// The messages to send, in order. Never empty.
  std::vector<Outcome> outcomes;
  /// One for each rejected message.
  std::vector<Rejection> rejections;
  /// Why messages were left unconfirmed, unless it is only that the stream was halted.
  std::optional<Error> error;
  /// How long the receiver asked to be left alone.
  Duration retry_after{};
  /// The sink calls this once, last, on any thread, perhaps inside `write`. It is quick, and does
  /// not call the sink.
  std::function<void()> done;

  void reject(Outcome& outcome, std::string reason) {
    outcome.verdict = Verdict::rejected;
    rejections.push_back({outcome.message, std::move(reason)});
    if (stream->halt_on_rejection) stream->halted = true;
  }
  /// Leaves what has no verdict unconfirmed, for a `transient` or `bad_setup` reason.
  void fail(Error reason) {
    if (!error) error = std::move(reason);
    stream->halted = true;
  }
};

/// The sole right to commit under one key of an exactly-once sink, until that key is claimed again
/// by any process. One thread at a time. Its sink outlives it, and destroying it is prompt.
class Claim {
 public:
  virtual ~Claim() = default;

  /// Stores every message of `shipments`, of which there may be none, and `progress` in one
  /// transaction, and waits for that. `progress` is any bytes, up to a few megabytes, or empty.
  ///
  /// Gives true once all is committed; it need set no verdicts. Gives false, having committed
  /// nothing, if it has rejected messages with `Shipment::reject`: at least one, and best all that
  /// it can find. The engine then commits again without their rows.
  ///
  /// Throws Error for all else, as when the key has been claimed again, and promptly once
  /// `deadline` is cancelled. The engine then takes the outcome as unknown, and claims anew.
  /// The shipments' `done` and `error` are not used.
  virtual bool commit(std::span<Shipment> shipments, std::string_view progress,
                      const Deadline& deadline) = 0;
};

struct Claimed {
  std::unique_ptr<Claim> claim;
  /// What was last committed under the key; empty if nothing was.
  std::string progress;
};

/// What one source is going to send.
struct Feed {
  std::string source;
  /// The fields of its records; null if only a poll can tell.
  const Columns* records = nullptr;
  /// A batch with no messages, which tells what kind the source's are.
  const Batch* blank = nullptr;
  /// The database in which it keeps a write transaction open while sinks work, if it does.
  db::Database* held = nullptr;
  /// Set by `check` alone, for which the receiver may be reached.
  const Deadline* checking = nullptr;
};

/// Where messages go. A sink sorts what happened to each message; the engine retries and parks.
/// Sources share a sink, so every method is safe to call from several threads. Making a sink
/// checks its settings but reaches and changes nothing. Destroying one is prompt even if the
/// receiver is frozen, and calls `done` for every shipment that is still out.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Tests the receiver without changing it, and says in a sentence what was reached. Throws Error.
  virtual std::string check(const Deadline& deadline) = 0;

  /// Throws `bad_setup` if it cannot take what a source sends.
  virtual void expect(const Feed& /*feed*/) {}

  /// Starts sending, and returns without waiting for the receiver. The engine bounds what is out.
  virtual void write(std::shared_ptr<Shipment> shipment) = 0;

  /// The most messages for one shipment. A slow sink takes few, so that its progress is saved.
  virtual std::size_t largest_shipment() const { return SIZE_MAX; }

  /// Why shipments that are still out are not moving, if the sink knows.
  virtual std::optional<Error> trouble() const { return std::nullopt; }

  /// If so, the engine sends through `claim`, and never calls `write`.
  virtual bool is_exactly_once() const { return false; }

  /// Fences every earlier Claim of `key`: once this returns, what those had under way is committed
  /// or never will be. Gives the progress as of then. The key names a sink and a source. Throws
  /// Error, promptly once `deadline` is cancelled.
  virtual Claimed claim(const std::string& /*key*/, const Deadline& /*deadline*/) {
    throw Error(ErrorKind::bad_setup, "This sink has no transactions.");
  }
};

/// A kind of sink, such as `kafka`, for the table of kinds.
struct Kind {
  /// A group, named as the kind is.
  Setting setting;
  /// Throws UsageError for settings that cannot work together.
  std::unique_ptr<Sink> (*make)(const Settings& settings) = nullptr;
  /// In place of `make`, for a kind that names an entry of `databases`.
  std::unique_ptr<Sink> (*make_with_databases)(
      const Settings& settings,
      const std::function<std::shared_ptr<db::Database>(const Settings& name)>& find) = nullptr;
};

}  // namespace rowcall::sink
