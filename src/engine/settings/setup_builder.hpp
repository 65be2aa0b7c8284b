#pragma once

#include <functional>
#include <string>

#include "engine/settings/setup.hpp"

namespace rowcall::engine {

/// Fills an empty Setup from its file and its additions.
class Setup::Builder {
 public:
  /// Takes from `earlier`, which may be null, whatever is unchanged.
  Builder(Setup& setup, const Setup* earlier) : setup_(setup), earlier_(earlier) {}

  void build();

 private:
  /// `made` is null for an entry of the file.
  using Add = void (Builder::*)(Settings entry, const MadeEntry* made);

  void add_section(const std::string& section, Add add);
  /// Once the file has been accepted, a failure only sets its own entry aside.
  void attempt(const std::string& section, const std::string& name,
               const std::function<void()>& work);
  Settings read(const MadeEntry& made) const;

  void add_database(Settings entry, const MadeEntry* made);
  void add_sink(Settings entry, const MadeEntry* made);
  void add_source(Settings entry, const MadeEntry* made);
  void add_pattern(Settings entry, const MadeEntry* made);
  void add_plan(const Settings& entry, const MadeEntry* made, const std::string& pattern);

  std::shared_ptr<Plan> unchanged_plan(const Settings& entry) const;
  bool still_has(const std::vector<std::shared_ptr<db::Database>>& databases) const;
  void confine_statements(const Settings& entry, const db::Database& database) const;

  Setup& setup_;
  const Setup* earlier_;
};

}  // namespace rowcall::engine
