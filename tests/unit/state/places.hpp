#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "state/backend.hpp"
#include "state/location.hpp"

// The tests of the state run on a folder, and on the PostgreSQL database that ROWCALL_TEST_STATE
// names, whose state they destroy. tests/e2e/test_state.py starts one and runs them so.

namespace rowcall::state {

inline std::vector<std::string> shared_places() {
  const char* url = std::getenv("ROWCALL_TEST_STATE");
  return url == nullptr ? std::vector<std::string>{} : std::vector<std::string>{url};
}

inline std::vector<std::string> places() {
  std::vector<std::string> all = shared_places();
  all.emplace_back("state");
  return all;
}

inline std::string place_name(const testing::TestParamInfo<std::string>& place) {
  return place.param == "state" ? "Folder" : "Postgres";
}

/// Gives a place with no state in it.
class InPlace : public testing::TestWithParam<std::string> {
 protected:
  InPlace() : place(GetParam(), ::mkdtemp(base.data())) {
    std::filesystem::create_directory(base + "/state");
    if (place.is_shared()) remover = place.open()->backend();
    clear();
  }
  ~InPlace() override {
    clear();
    std::filesystem::remove_all(base);
  }

  bool is_made() const {
    if (!remover) return !std::filesystem::is_empty(place.folder());
    std::int64_t found = 0;
    remover->read([&](Sql& sql) {
      sql.run("SELECT 1 FROM pg_namespace WHERE nspname = 'rowcall_state'", {}, into(found));
    });
    return found != 0;
  }

  void clear() const {
    if (remover)
      remover->write([](Sql& sql) { sql.run("DROP SCHEMA IF EXISTS rowcall_state CASCADE"); });
  }

  std::string base = testing::TempDir() + "rowcall-state-XXXXXX";
  Location place;
  std::shared_ptr<Backend> remover;
};

}  // namespace rowcall::state
