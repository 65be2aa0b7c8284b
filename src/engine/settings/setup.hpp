#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/plan.hpp"
#include "engine/settings/additions.hpp"
#include "engine/settings/confinement.hpp"
#include "engine/settings/parts.hpp"
#include "engine/settings/pattern.hpp"
#include "state/location.hpp"

namespace rowcall::engine {

/// A configuration, checked and built: the file, and what the state adds to it. Building it reaches
/// and changes nothing. It does not change, and its copies share their parts.
class Setup {
 public:
  /// Why something that the state adds is not running. A fault in the file is thrown instead.
  struct Problem {
    std::string section;
    std::string name;
    std::string text;

    bool operator==(const Problem&) const = default;
  };

  /// Reads `file` alone. What is unchanged from `previous` is shared with it, also once this is
  /// `joined`. Throws UsageError.
  static Setup load(const std::filesystem::path& file, const Parts& parts,
                    const Setup* previous = nullptr);
  /// The same for YAML that stands in no file; relative paths start at the working folder.
  static Setup parse(std::string_view yaml, const std::string& name, const Parts& parts);

  /// The file with what `store` adds to it now. Throws Error if that cannot be read.
  Setup joined(state::Store& store) const;
  Setup with(Additions additions) const;

  const std::filesystem::path& file() const { return file_->path; }
  /// The file as it was read.
  const std::string& file_text() const { return file_->text; }
  /// The file's root.
  const Settings& settings() const { return file_->settings; }
  const Parts& parts() const { return *file_->parts; }
  const state::Location& state() const { return file_->state; }
  /// The folder in which settings from the API may name files. May be empty.
  const std::filesystem::path& allowed_folder() const { return file_->confinement.folder(); }
  Vault vault() const { return {settings()["secret_key"].secret(), state().folder()}; }

  const Additions& additions() const { return additions_; }
  const std::vector<Problem>& problems() const { return problems_; }
  const std::vector<Pattern>& patterns() const { return patterns_; }

  /// The file's in its order, then the others.
  const std::vector<std::shared_ptr<Plan>>& plans() const { return plans_; }
  /// The plan of one source, those of a pattern's tables, or all if `name` is empty. These and the
  /// calls below throw UsageError for a name that is unknown or has a problem.
  std::vector<std::shared_ptr<Plan>> plans(const std::string& name) const;
  /// The plan of exactly one source.
  std::shared_ptr<Plan> plan(const std::string& name) const;
  /// Another like it, whose flow and encoder no runner is using.
  std::shared_ptr<Plan> spare_plan(const std::string& name) const;
  std::shared_ptr<db::Database> database(const std::string& name) const;
  NamedSink sink(const std::string& name) const;

  /// Whether a source comes from the API, itself or through a pattern.
  bool is_made(const std::string& source) const { return sources_.at(source).is_made; }
  /// The name of the pattern that a source comes from, if any.
  const std::string& pattern_of(const std::string& source) const {
    return sources_.at(source).pattern;
  }

 private:
  class Builder;

  struct File {
    File(const std::filesystem::path& name, std::string yaml, const Parts& kinds);

    std::filesystem::path path;
    std::string text;
    const Parts* parts;
    Settings settings;
    state::Location state;
    Confinement confinement;
  };

  /// An entry's settings, and what was built from them.
  template <typename Thing>
  struct Built {
    std::shared_ptr<const Settings> settings;
    std::shared_ptr<Thing> thing;
    /// Those that it holds.
    std::vector<std::shared_ptr<db::Database>> databases;
  };

  struct BuiltSource {
    std::shared_ptr<Plan> plan;
    /// The name of the pattern that it came from, if any.
    std::string pattern;
    bool is_made = false;
  };

  explicit Setup(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  std::shared_ptr<Plan> make_plan(const Settings& source) const;
  /// Fails at the setting `name` if there is none.
  std::shared_ptr<db::Database> database_named(const Settings& name) const;
  /// Says why a section has nothing under `name`.
  std::string absence(std::string_view section, const std::string& name) const;

  std::shared_ptr<const File> file_;
  Additions additions_;
  bool is_joined_ = false;
  /// Kept by `load` for `joined`.
  std::shared_ptr<const Setup> previous_;

  std::map<std::string, Built<db::Database>> databases_;
  std::map<std::string, Built<sink::Sink>> sinks_;
  std::map<std::string, BuiltSource> sources_;
  std::vector<std::shared_ptr<Plan>> plans_;
  std::vector<Pattern> patterns_;
  std::vector<Problem> problems_;
  std::shared_ptr<std::set<std::string>> source_names_ = std::make_shared<std::set<std::string>>();
};

}  // namespace rowcall::engine
