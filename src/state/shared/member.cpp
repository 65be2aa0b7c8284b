#include "state/shared/member.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <random>

#include "state/schema.hpp"
#include "state/shared/errand.hpp"

namespace rowcall::state {
namespace {

using namespace std::chrono_literals;

constexpr Duration look_interval = 200ms;
constexpr Duration renewal_interval = 1s;
/// After an outage everyone's lease may have run out, and they get this long to renew it. One
/// that has just joined cannot tell whether there was an outage.
constexpr Duration grace_after_outage = 3s;

std::string process_name() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  return fmt::format("{}:{}", host.data(), ::getpid());
}

/// Random, since a restored database would give a serial number twice.
std::int64_t new_instance_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1, INT64_MAX)(device);
}

}  // namespace

Member::Member(std::shared_ptr<SharedDatabase> database, Listeners listeners)
    : database_(std::move(database)),
      listeners_(std::move(listeners)),
      id_(new_instance_id()),
      lifeline_(database_->apart(4s)),
      renewed_at_(now()),
      in_touch_since_(renewed_at_) {
  lifeline_->write([&](Sql& sql) {
    check_format(sql);
    sql.run("INSERT INTO instances VALUES ($1, $2, $3, now() + $4 * interval '1 microsecond')",
            {id_, process_name(), database_->label(), lease_time.count()});
  });
  term_->renew(renewed_at_);
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_alive(Deadline(stop)); });
}

Member::~Member() {
  thread_ = {};
  term_->end();
  if (cut_off_) return;
  try {
    lifeline_->write([&](Sql& sql) { sql.run("DELETE FROM instances WHERE id = $1", {id_}); });
  } catch (const Error&) {
    return;
  }
}

void Member::change(const Backend::Work& work) {
  term_->check();
  database_->write([&](Sql& sql) {
    work(sql);
    sql.run("UPDATE instances SET changes = changes + 1 WHERE id = $1", {id_});
  });
}

void Member::publish(const Offer& offer) {
  change([&](Sql& sql) {
    sql.run("UPDATE instances SET running = $2, offer = $3 WHERE id = $1",
            {id_, std::int64_t{offer.running}, Blob{offer.pack()}});
  });
}

std::map<std::string, std::shared_ptr<Tenure>> Member::claim(
    const std::vector<std::string>& sources) {
  std::map<std::string, std::shared_ptr<Tenure>> claimed;
  change([&](Sql& sql) {
    // In one order for all, against deadlocks. The clock keeps fences growing across a restore.
    for (const std::string& source : std::set(sources.begin(), sources.end())) {
      sql.run(R"sql(
        INSERT INTO leases VALUES ($1, $2, extract(epoch FROM now()) * 1000000)
        ON CONFLICT (source) DO UPDATE
        SET owner = $2, fence = greatest(leases.fence + 1, excluded.fence)
        WHERE leases.owner IS NULL OR leases.owner = $2 RETURNING source, fence)sql",
              {source, id_}, [&](const Row& row) {
                claimed[row.text(0)] =
                    std::make_shared<Tenure>(database_, term_, row.text(0), row.number(1));
              });
    }
  });
  return claimed;
}

void Member::release(const std::vector<std::string>& sources) {
  change([&](Sql& sql) {
    for (const std::string& source : std::set(sources.begin(), sources.end()))
      sql.run("UPDATE leases SET owner = NULL WHERE source = $1 AND owner = $2", {source, id_});
  });
}

void Member::check_format(Sql& sql) {
  std::int64_t version = 0;
  sql.run("SELECT version FROM format", {}, into(version));
  sql.wait();
  if (version > std::ssize(migrations)) term_->end();
  require_known_format(version, "the shared database");
}

void Member::keep_alive(const Deadline& stop) {
  for (Duration pause{}; !stop.cancelled() && !evicted_; pause = look_interval) {
    try {
      stop.sleep(pause);
      if (now() - renewed_at_ >= renewal_interval) renew();
      const std::vector<std::int64_t> expired = look_around();
      cut_off_ = false;
      if (now() - in_touch_since_ < grace_after_outage) continue;
      for (const std::int64_t instance : expired) evict(instance);
    } catch (const Error& error) {
      if (stop.cancelled()) return;
      in_touch_since_ = now();
      cut_off_ = true;
      term_->explain(error.what());
    }
  }
}

void Member::renew() {
  const Time asked_at = now();
  std::int64_t renewed = 0;
  lifeline_->write([&](Sql& sql) {
    check_format(sql);
    sql.run(
        "UPDATE instances SET expires = now() + $2 * interval '1 microsecond' WHERE id = $1 "
        "RETURNING id",
        {id_, lease_time.count()}, into(renewed));
  });
  if (renewed == 0) {
    term_->end();
    evicted_ = true;
    listeners_.change();
    return;
  }
  // This process may have been frozen, or the database may have.
  if (now() - renewed_at_ > lease_time) in_touch_since_ = now();
  term_->renew(renewed_at_ = asked_at);
}

std::vector<std::int64_t> Member::look_around() {
  std::map<std::int64_t, std::int64_t> seen;
  std::set<std::int64_t> unanswered;
  lifeline_->read([&](Sql& sql) {
    sql.run("SELECT id, CASE WHEN expires < now() THEN -1 ELSE changes END FROM instances", {},
            [&](const Row& row) { seen[row.number(0)] = row.number(1); });
    sql.run("SELECT id FROM errands WHERE owner = $1 AND answer IS NULL", {id_},
            [&](const Row& row) { unanswered.insert(row.number(0)); });
  });
  if (std::exchange(seen_, seen) != seen) listeners_.change();
  begin_errands(unanswered);
  std::vector<std::int64_t> expired;
  for (const auto& [id, changes] : seen) {
    if (changes < 0 && id != id_) expired.push_back(id);
  }
  return expired;
}

void Member::begin_errands(const std::set<std::int64_t>& unanswered) {
  std::erase_if(errands_begun_, [&](std::int64_t id) { return !unanswered.contains(id); });
  if (errands_begun_ == unanswered) return;
  for (auto& [id, request] : take_errands(*lifeline_, id_)) {
    if (errands_begun_.insert(id).second) listeners_.errand(id, std::move(request));
  }
}

void Member::evict(std::int64_t instance) {
  constexpr std::string_view lock_not_available = "55P03";
  try {
    lifeline_->write([&](Sql& sql) {
      // This thread must get back to its own lease.
      sql.run("SET LOCAL lock_timeout = '300ms'");
      // One that froze while it was sending a statement holds locks that no timeout would end.
      sql.run(R"sql(
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name = (SELECT label FROM instances WHERE id = $1 AND expires < now())
          AND backend_xid IS NOT NULL AND pg_has_role(usesysid, 'USAGE'))sql",
              {instance});
      sql.run("DELETE FROM instances WHERE id = $1 AND expires < now()", {instance});
    });
  } catch (const Error& error) {
    if (error.code() != lock_not_available) throw;
  }
}

}  // namespace rowcall::state
