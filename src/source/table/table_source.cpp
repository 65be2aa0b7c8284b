#include "source/table/table_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "source/hashes.hpp"
#include "source/table/bookmark.hpp"
#include "source/table/finding.hpp"
#include "source/table/table_findings.hpp"
#include "source/table/table_setting.hpp"
#include "source/table/text_order.hpp"

namespace rowcall::source {
namespace {

class TableSource final : public Source {
 public:
  explicit TableSource(const Context& context)
      : context_(context), table_(context.settings["table"]) {}

  void open(const Deadline& deadline) override {
    const state::Progress saved = context_.store.progress(context_.name());
    read_layout(saved.identity, deadline);
    take_up(saved, deadline);
  }

  std::optional<Columns> columns(const Deadline& /*deadline*/) override {
    return layout().children ? layout().children->columns(layout().columns) : layout().columns;
  }

  std::vector<Finding> check(const Deadline& deadline) override {
    using enum Finding::Level;
    std::vector<Finding> findings{
        {fine, fmt::format("Connected to {}. {}", layout().name, start_text(deadline))}};
    Sentinel& sentinel = bookmark_->sentinel();
    sentinel.inspect(true, deadline);
    if (sentinel.is_suspicious()) sentinel.inspect(true, deadline);
    if (const std::string text = condition().fault; !text.empty())
      findings.push_back({fault, text});
    for (Finding& finding : guarantee_findings(track(), sentinel.storage(), table_, deadline)) {
      findings.push_back(std::move(finding));
    }
    if (layout().children) {
      for (std::string& text : layout().children->cautions()) {
        findings.push_back({caution, std::move(text)});
      }
    }
    return findings;
  }

  void start(const Deadline& deadline) override {
    if (bookmark_->started()) return;
    const Settings& start = table_["start"];
    if (start.has("after")) {
      start_after_setting(deadline);
    } else if (start.text == "now") {
      refuse_to_orphan_a_backlog();
      bookmark_->start_now(deadline);
    } else {
      bookmark_->start_after({}, deadline);
    }
    if (!context_.rehearsal) save({});
  }

  void move_to(const std::string& value, const Deadline& deadline) override {
    if (stay_at(value, deadline)) return;
    read_layout({}, deadline);
    take_up({}, deadline);
    if (value == "now") {
      bookmark_->start_now(deadline);
    } else {
      bookmark_->start_after(value == "beginning" ? Tuple{} : parse_place({value}, layout()),
                             deadline);
    }
    save({.ledger = ""});
  }

  void begin(const PollOptions& options) override {
    constexpr int polls_between_looks_in_backlog = 16;
    thorough_ = options.thorough;
    // A page is also bounded in bytes, but not by what a sink takes as one message.
    const std::size_t usual = context_.per_poll ? 1000 : 10'000;
    rows_left_ = std::min(rows_per_poll(context_.settings, usual), options.most_rows);
    backlog_polls_ = ended_ == Next::backlog ? backlog_polls_ + 1 : 0;
    const bool looks = thorough_ || backlog_polls_ % polls_between_looks_in_backlog == 0;
    stage_ = looks ? Stage::plan : Stage::advance;
    held_since_.reset();
    bookmark_->follower().begin_poll();
  }

  Reading read(const Deadline& deadline) override {
    for (;;) {
      deadline.check("The database");
      std::optional<Reading> reading;
      switch (stage_) {
        case Stage::plan:
          plan(deadline);
          break;
        case Stage::look:
          reading = look(deadline);
          break;
        case Stage::advance:
          reading = advance(deadline);
          break;
      }
      if (!reading) continue;
      ended_ = reading->next;
      reading->progress = bookmark_->take_progress();
      reading->supersedes_letters = reading->stays = layout().sends_updates();
      return std::move(*reading);
    }
  }

  std::vector<Reading> revive_some(std::span<const state::DeadLetter> letters,
                                   const Deadline& deadline) override {
    std::vector<Reading> readings;
    for (Scan& row : find_parked(*reader_, letters, bookmark_->id_seed(), deadline)) {
      const state::DeadLetter& letter = letters[readings.size()];
      if (row.empty()) {
        readings.push_back(as_it_was(letter, deadline));
      } else {
        const bool is_left = has_moved_beyond(track().position, letter, row, *reader_, deadline);
        readings.push_back(is_left ? Reading{} : reading_of(std::move(row)));
      }
    }
    return readings;
  }

  Condition condition() const override {
    Condition condition = bookmark_->condition();
    if (ended_ == Next::held) condition.held_by = track().writers.holding();
    if (condition.held_by.empty() && reader_->is_at_ceiling())
      condition.held_by = "an open transaction that holds a lower rowversion";
    return condition;
  }

 private:
  enum class Stage : std::uint8_t { plan, look, advance };

  const Layout& layout() const { return reader_->layout(); }
  const Track& track() const { return bookmark_->track(); }

  /// The saved copy, under today's columns, which say more than a dead letter keeps.
  Reading as_it_was(const state::DeadLetter& letter, const Deadline& deadline) {
    Reading reading = revive(letter, deadline);
    if (reading.failures.empty() && lacks_children(*reading.page, 0))
      reading.failures.push_back(
          {0, "The row cannot be found again, and was parked without its children."});
    if (std::ranges::all_of(layout().key, [&](auto& name) {
          return find_column(reading.page->columns(), name).has_value();
        })) {
      reading.key_columns = require_columns(reading.page->columns(), layout().key, layout().name);
    }
    Columns known = columns(deadline).value_or(Columns());
    if (column_names(known) != column_names(reading.page->columns())) return reading;
    Page page = Page::unpack(letter.content.empty() ? letter.locator : letter.content);
    page.relabel(std::make_shared<const Columns>(std::move(known)));
    reading.page = std::make_shared<Page>(std::move(page));
    return reading;
  }

  void read_layout(const std::string& saved_identity, const Deadline& deadline) {
    db::Database& database = context_.database;
    Layout found = Layout::read(table_, *database.lease(deadline), database.dialect(), deadline);
    found.keep_order_of(saved_identity);
    reader_.emplace(database, std::move(found));
    refuse_disordered_text(*reader_, deadline);
  }

  void take_up(const state::Progress& saved, const Deadline& deadline) {
    bookmark_.emplace(context_, *reader_, saved);
    bookmark_->sentinel().verify_storage(true, deadline);
    track().writers.count(now(), deadline);
  }

  /// Setting the position to itself accepts the table as it is now, and keeps what is watched.
  bool stay_at(const std::string& value, const Deadline& deadline) {
    const state::Progress saved = context_.store.progress(context_.name());
    if (saved.read_up_to != value) return false;
    read_layout(saved.identity, deadline);
    if (saved.identity != layout().identity()) return false;
    bookmark_.emplace(context_, *reader_, saved);
    bookmark_->sentinel().accept_table(deadline);
    save({});
    return true;
  }

  void start_after_setting(const Deadline& deadline) {
    const Settings& after = table_["start"]["after"];
    try {
      bookmark_->start_after(parse_place(after.names(), layout()), deadline);
    } catch (const UsageError& error) {
      after.fail(error.what());
    }
  }

  /// A new source where another has just gone is most likely the same one under a new name.
  void refuse_to_orphan_a_backlog() const {
    for (const std::string& other : context_.store.sources_of(Layout::identity_mark)) {
      if (context_.is_configured(other)) continue;
      if (!layout().shares_table_with(context_.store.progress(other).identity)) continue;
      throw Error(ErrorKind::bad_setup,
                  fmt::format("The source '{0}' read {1} up to {2}, and is no longer configured. "
                              "Starting now would skip the rows since. If it was renamed, add "
                              "'renamed_from: {0}'. If not, run: rowcall position {3} --set now",
                              other, layout().name,
                              context_.store.summary(other).read_up_to.value_or("its beginning"),
                              context_.name()));
    }
  }

  void save(state::Commit commit) {
    commit.progress = bookmark_->take_progress();
    context_.store.commit(context_.name(), commit);
  }

  std::string start_text(const Deadline& deadline) {
    if (bookmark_->started()) {
      return fmt::format("Reading goes on {}.", place_text(track().position, layout()));
    }
    constexpr std::string_view starts = "When the source is switched on it starts";
    if (table_["start"].text != "now") {
      start(deadline);
      return fmt::format("{} {}{}.", starts, place_text(track().position, layout()),
                         track().position.empty() ? "; every row is read" : "");
    }
    refuse_to_orphan_a_backlog();
    const auto newest = reader_->newest(reader_->where(), deadline);
    if (!newest) return fmt::format("{} with the first row to come; there is none yet.", starts);
    return fmt::format("{} {}; rows already there are not read.", starts,
                       place_text(newest->place, layout()));
  }

  void plan(const Deadline& deadline) {
    Sentinel& sentinel = bookmark_->sentinel();
    inspects_ = thorough_ || sentinel.is_due();
    if (inspects_) {
      reader_->follow_grants(table_, deadline);
      sentinel.verify_storage(thorough_, deadline);
      refuse_disordered_text(*reader_, deadline);
    }
    track().slices.plan(thorough_ || sentinel.is_suspicious(), deadline);
    stage_ = Stage::look;
  }

  std::optional<Reading> look(const Deadline& deadline) {
    Sentinel& sentinel = bookmark_->sentinel();
    if (std::optional<Scan> late = bookmark_->follower().look(rows_left_, deadline)) {
      if (late->empty()) return std::nullopt;
      sentinel.saw(*late, true);
      Reading reading = reading_of(std::move(*late));
      reading.late = true;
      return reading;
    }
    if (inspects_) sentinel.inspect(thorough_, deadline);
    stage_ = sentinel.is_suspicious() ? Stage::plan : Stage::advance;
    return std::nullopt;
  }

  std::optional<Reading> advance(const Deadline& deadline) {
    using Then = Follower::Advance::Then;
    auto [rows, then] = bookmark_->follower().advance(rows_left_, deadline);
    rows_left_ -= std::min(rows_left_, rows.size());
    bookmark_->sentinel().saw(rows, false);

    Next next = then == Then::caught_up ? Next::nothing
                : rows_left_ == 0       ? Next::backlog
                                        : Next::page;
    if (next == Next::page && rows.empty() && then == Then::held && !wait_a_little(deadline)) {
      next = Next::held;
    }
    if (next == Next::page && rows.empty()) return std::nullopt;
    Reading reading = reading_of(std::move(rows));
    reading.next = next;
    return reading;
  }

  /// Most writers end within milliseconds. For a slower one the poll ends, and the engine returns.
  bool wait_a_little(const Deadline& deadline) {
    using namespace std::chrono_literals;
    if (!held_since_) held_since_ = now();
    const Duration waited = now() - *held_since_;
    const bool was_held = ended_ == Next::held && !thorough_;
    if (was_held || waited > (thorough_ ? 1000ms : 250ms)) return false;
    deadline.sleep(std::clamp<Duration>(waited / 3, 1ms, 100ms));
    return true;
  }

  /// They tell apart just what the follower does: a row under an id is sent once, whatever becomes
  /// of it, and any other once for each set of values.
  std::vector<Imprint> imprints_of(const Scan& scan) const {
    if (!context_.exactly_once) return {};
    const std::vector<Hash> places =
        layout().unique ? hashes_of(scan.page, scan.order) : scan.hashes;
    const bool has_versions = layout().unique && !layout().leaves_gaps();
    std::vector<Imprint> imprints(places.size());
    for (std::size_t row = 0; row < places.size(); ++row)
      imprints[row] = {places[row].low, has_versions ? scan.hashes[row].low : 0};
    return imprints;
  }

  Reading reading_of(Scan scan) const {
    if (scan.empty()) return {};
    std::vector<Imprint> imprints = imprints_of(scan);
    scan.mark_changes();
    for (Hash& hash : scan.hashes) hash = hash.with(bookmark_->id_seed());
    Reading reading{.ids = std::move(scan.hashes),
                    .imprints = std::move(imprints),
                    .failures = std::move(scan.failures)};
    reading.key_columns = require_columns(scan.page.columns(), layout().key, layout().name);
    reading.locator_columns =
        require_columns(scan.page.columns(), layout().locator(), layout().name);
    reading.page = std::make_shared<Page>(std::move(scan.page));
    return reading;
  }

  Context context_;
  const Settings& table_;
  std::optional<Reader> reader_;
  std::optional<Bookmark> bookmark_;

  Stage stage_ = Stage::plan;
  bool thorough_ = false;
  bool inspects_ = false;
  std::size_t rows_left_ = 0;
  std::optional<Time> held_since_;
  /// How the last reading ended.
  Next ended_ = Next::nothing;
  int backlog_polls_ = 0;
};

}  // namespace

Kind table_kind() {
  return {.setting = table_setting(),
          .validate =
              [](const Settings& source, const db::Dialect& dialect) {
                if (source["table"].has("select")) own_select(source["table"]["select"], dialect);
              },
          .make = [](const Context& context) -> std::unique_ptr<Source> {
            return std::make_unique<TableSource>(context);
          }};
}

std::vector<std::string> position_texts(const state::Progress& saved) {
  std::vector<std::string> texts;
  for (const Datum& value : Bookmark::position_in(saved))
    texts.push_back(value.type == Type::binary ? base64(value.text) : value.text);
  return texts;
}

}  // namespace rowcall::source
