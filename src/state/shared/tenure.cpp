#include "state/shared/tenure.hpp"

#include "state/shared/database.hpp"
#include "state/shared/layout.hpp"

namespace rowcall::state {

void Term::renew(Time asked_at) {
  // The margin is for a send that has just passed its check, and for clocks that differ in speed.
  ends_ = asked_at + lease_time - std::chrono::seconds(1);
  explain({});
}

void Term::explain(std::string fault) {
  const std::lock_guard lock(mutex_);
  fault_ = std::move(fault);
}

void Term::check() const {
  if (!has_ended()) return;
  const std::lock_guard lock(mutex_);
  throw Error(ErrorKind::transient, "This instance's lease in the state has run out, so it waits." +
                                        (fault_.empty() ? "" : " " + fault_));
}

void Tenure::check_lease() const {
  if (revoked_) throw Error(ErrorKind::transient, "The source has passed to another instance.");
  term_->check();
}

void Tenure::read(const Work& work) {
  check_lease();
  // The lease's lock is had only once that write has ended, one way or the other.
  if (in_doubt_) write([](Sql& /*sql*/) {});
  database_->read(work);
}

void Tenure::write(const Work& work) {
  check_lease();
  try {
    database_->write([&](Sql& sql) {
      sql.run("SELECT hold($1, $2)", {source_, fence_},
              [this](const Row& /*row*/) { in_doubt_ = false; });
      work(sql);
    });
  } catch (const Error& error) {
    in_doubt_ = true;
    if (error.code() != lease_lost_code) throw;
    revoke();
    check_lease();
  }
}

}  // namespace rowcall::state
