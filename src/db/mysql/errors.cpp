#include "db/mysql/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/adapter.hpp"
#include "db/connection.hpp"

namespace rowcall::db::mysql {
namespace {

constexpr std::array conflict_numbers{
    1020U,  // The row has changed since the snapshot.
    1213U,  // A deadlock.
    3101U,  // Another member of the group has changed the row.
};

constexpr std::array passing_numbers{
    1021U, 1114U,                // The disk or a table is full.
    1037U, 1038U, 1041U, 1135U,  // Out of memory or threads.
    1040U, 1203U, 1226U, 1461U,  // Too many connections or statements.
    1047U,                       // A cluster's node is not ready.
    1180U,                       // The commit failed.
    1205U, 1206U, 3572U,         // A lock was not had.
    1317U, 1969U, 3024U,         // Interrupted, or out of time.
    1412U, 1615U, 2057U,         // A race with a change of schema.
    2002U, 2003U, 2005U,         // The server cannot be reached.
};

constexpr std::array goodbye_numbers{
    1053U,                       // The server is shutting down.
    1158U, 1159U, 1160U, 1161U,  // It could not read or write.
    1927U, 4031U,                // The session was killed, or idle for too long.
    2006U, 2013U, 2055U,         // The connection is gone.
};

/// Those that have no SQLSTATE of class 21, 22, 23 or 45 to say so.
constexpr std::array unfit_numbers{
    1172U,                // SELECT INTO found several rows.
    1265U, 1366U, 1525U,  // A value does not fit.
    3854U, 3988U,         // The column's character set lacks a character.
    1369U, 3819U,         // A check is broken.
    1644U,                // SIGNAL.
};

/// Those that have such a SQLSTATE, though no row is at fault.
constexpr std::array misleading_numbers{
    1052U, 1058U, 1136U, 1222U, 1241U,  // The statement is wrong.
    167U,                               // AUTO_INCREMENT has run out.
};

bool is_about_data(std::string_view sqlstate) {
  const std::string_view family = sqlstate.substr(0, 2);
  return family == "21" || family == "22" || family == "23" || family == "45";
}

}  // namespace

Error sorted_error(unsigned number, std::string_view sqlstate, const std::string& message) {
  const auto among = [&](const auto& numbers) { return std::ranges::count(numbers, number) > 0; };
  if (among(conflict_numbers)) return {ErrorKind::transient, message, std::string(conflict_code)};
  ErrorKind kind = ErrorKind::bad_setup;
  if (among(passing_numbers) || among(goodbye_numbers)) kind = ErrorKind::transient;
  if (among(unfit_numbers) || (is_about_data(sqlstate) && !among(misleading_numbers)))
    kind = ErrorKind::bad_data;
  return {kind, message, std::to_string(number)};
}

void refuse_cut_value(std::string_view number, std::string_view warning, std::string_view who) {
  if (number != "1260" && number != "1301") return;
  throw Error(ErrorKind::bad_setup,
              fmt::format("{} cut a value short: {} Raise the server's max_allowed_packet, or "
                          "select a shorter value.",
                          who, sentence(warning)),
              std::string(number));
}

bool says_read_only(unsigned number) { return number == 1290 || number == 1836; }

bool ends_connection(unsigned number, std::string_view sqlstate) {
  if (is_about_data(sqlstate)) return false;  // A SIGNAL may choose any number.
  constexpr unsigned packet_too_large = 1153;
  const bool is_the_clients = number / 1000 == 2 || number / 1000 == 5;
  return is_the_clients || number == packet_too_large ||
         std::ranges::count(goodbye_numbers, number) > 0;
}

}  // namespace rowcall::db::mysql
