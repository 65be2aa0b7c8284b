#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "engine/delivery/spared.hpp"
#include "state/records.hpp"

// The two halves of exactly-once: what a sink commits with its messages, and what the state knows
// of that.

namespace rowcall::engine {

/// The state as it was saved when a transaction began. Every sink has all rows up to here.
struct Footing {
  std::uint64_t serial = 0;
  std::optional<std::string> read_up_to;
  /// A table source's whole progress, unless that is too large to go with every transaction.
  std::optional<state::Progress> progress;
  /// How many rows had ever been parked, and how many dead letters there were.
  std::int64_t parked = 0;
  std::int64_t letters = 0;
};

/// What a sink commits with each transaction.
struct Checkpoint {
  /// Names the claim under which it was committed.
  std::uint64_t session = 0;
  /// Counts transactions, through all sessions.
  std::uint64_t number = 0;
  Footing footing;
  /// The rows that the sink has beyond the footing, and the dead letters that it has been sent
  /// again, both as `Imprints` packs them.
  std::string rows;
  std::string letters;

  std::string pack() const;
  /// Empty for no bytes. Throws `bad_setup` for bytes that `pack` did not give.
  static std::optional<Checkpoint> unpack(std::string_view bytes);
};

/// What the state knows of one exactly-once sink.
struct Account {
  /// What `position --set` has said about the checkpoint that the sink had at that time.
  enum class Order : std::uint8_t { none, go_on, replay };

  /// The source's name in the sink.
  std::string source;
  /// A session is saved here before its first transaction, so the sink has one of these two unless
  /// another state has been at work.
  std::uint64_t session = 0;
  std::uint64_t earlier_session = 0;
  /// The sink has committed at least this many transactions.
  std::uint64_t number = 0;
  Order order = Order::none;
  Spared spared;
};

/// A source's part of the state for exactly-once. It is saved with the ledger.
struct Standing {
  /// Rises with every commit of the state that leaves rows behind.
  std::uint64_t serial = 0;
  /// Sinks have rows of which this state cannot tell whether they were marked.
  bool doubtful = false;
  /// By the sink's name. An account is kept when its sink leaves the configuration, lest it come
  /// back.
  std::map<std::string, Account> accounts;

  std::string pack() const;
  static Standing unpack(std::string_view bytes);
};

}  // namespace rowcall::engine
