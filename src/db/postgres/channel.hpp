#pragma once

#include <functional>
#include <string>

#include "db/postgres/descriptions.hpp"

namespace rowcall::db::postgres {

/// Runs statements over a wire while keeping no state on the server: settings go with each
/// transaction, and statements have no names. So a pooler may hand each transaction to another
/// session.
class Channel {
 public:
  /// `shared` holds the descriptions that are good for every connection to the target.
  Channel(const Target& target, std::shared_ptr<Descriptions> shared, const Deadline& deadline);

  Wire& wire() { return wire_; }

  /// Runs one statement that needs no settings, and gives its tag, such as `COMMIT`.
  std::string command(const std::string& sql, const Deadline& deadline);
  void begin(const std::string& sql, const Deadline& deadline);
  /// The same, as part of an exchange.
  void send_begin(const std::string& sql);

  /// Asks the server, and learns every type that the statement takes or gives.
  std::shared_ptr<const Description> describe(const std::string& sql, const Deadline& deadline);
  /// The same, from memory if it can. A change of schema may have outdated it.
  std::shared_ptr<const Description> recall(const std::string& sql, const Deadline& deadline);
  /// From memory only if `parameters` are written alike whatever their types have become.
  std::shared_ptr<const Description> describe_for(const std::string& sql, const Page& parameters,
                                                  const Deadline& deadline);
  void forget(const std::string& sql);
  /// The layout of a result of the described statement; null if it has gained an unknown type.
  std::shared_ptr<Layout> layout_of(const PGresult* result, const Description& description) const;

  /// Starts an exchange that runs `sql` with the first row of `parameters`, and gives the first of
  /// its streamed results.
  Result start(const std::string& sql, const Description& description, const Page& parameters,
               const Deadline& deadline);

  /// Runs `sql` for the first `runs` rows of `parameters` in one exchange, and passes on each
  /// streamed result.
  void run_each(const std::string& sql, const Description& description, const Page& parameters,
                std::size_t runs, const std::function<void(const Result&)>& take,
                const Deadline& deadline);

 private:
  std::shared_ptr<const Description> remembered(const std::string& sql) const;
  /// Outside a transaction, sends the settings for this exchange and gives true.
  bool send_settings(const Deadline& deadline);
  void await_settings(const Deadline& deadline);
  /// Valid until the next call.
  Arguments encode(const Description& description, const Page& parameters, std::size_t row);
  /// Sends some runs from `run` on, and gives the first that it did not send.
  std::size_t send_batch(const Description& description, const Page& parameters, std::size_t run,
                         std::size_t runs);

  Wire wire_;
  Types types_;
  std::shared_ptr<Descriptions> shared_descriptions_;
  std::unique_ptr<Descriptions> own_descriptions_;
  std::string reading_settings_;
  std::string transaction_settings_;
  Bytes argument_texts_;
  std::vector<const char*> arguments_;
};

}  // namespace rowcall::db::postgres
