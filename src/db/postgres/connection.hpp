#pragma once

#include "db/connection.hpp"
#include "db/postgres/descriptions.hpp"
#include "db/postgres/target.hpp"

namespace rowcall::db::postgres {

/// All connections to one target should have the same `shared`.
std::unique_ptr<Connection> connect(const Target& target, std::shared_ptr<Descriptions> shared,
                                    const Deadline& deadline);

/// As `Idioms::take_turn`, with `silence` in milliseconds. Does nothing for a connection that
/// `connect` did not make.
void await_turn(Connection& connection, const std::string& key, const std::string& silence,
                const Deadline& deadline);

}  // namespace rowcall::db::postgres
