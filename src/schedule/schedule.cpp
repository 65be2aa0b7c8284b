#include "schedule/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "schedule/cron.hpp"
#include "schedule/time_zone.hpp"

namespace rowcall::schedule {
namespace {

class IntervalSchedule : public Schedule {
 public:
  explicit IntervalSchedule(Duration every) : every_(every) {}

  Time first(Time start) const override { return start; }
  Time next(Time started, Time ended) const override {
    // The upper bound holds when the calendar is set back during a poll.
    return std::clamp(started + every_, ended, ended + every_);
  }
  Duration interval() const override { return every_; }
  std::string describe() const override {
    return every_ >= forever ? "once, at the start" : "every " + duration_text(every_);
  }

 private:
  Duration every_;
};

class CronSchedule : public Schedule {
 public:
  CronSchedule(std::string_view expression, cctz::time_zone zone)
      : cron_(expression), expression_(trim(expression)), zone_(zone), interval_(median_gap()) {}

  Time first(Time start) const override {
    return cron_.first_from(std::chrono::ceil<cctz::seconds>(start), zone_);
  }
  Time next(Time started, Time ended) const override {
    return first(started == ended ? ended + Duration(1) : ended);
  }
  Duration interval() const override { return interval_; }
  std::string describe() const override {
    return fmt::format("cron {} ({})", expression_, zone_.name());
  }

 private:
  Duration median_gap() const {
    const cctz::time_zone utc = cctz::utc_time_zone();
    std::array<Duration, 15> gaps{};
    Second fired = cron_.first_from(Second(), utc);
    for (Duration& gap : gaps) {
      const Second previous = fired;
      fired = cron_.first_from(fired + cctz::seconds(1), utc);
      gap = fired - previous;
    }
    std::ranges::sort(gaps);
    return gaps[gaps.size() / 2];
  }

  Cron cron_;
  std::string expression_;
  cctz::time_zone zone_;
  Duration interval_;
};

}  // namespace

std::vector<Setting> schedule_settings() {
  return {
      {.name = "every",
       .kind = Setting::Kind::duration,
       .help = "The time from the start of one poll to the start of the next. The first poll is "
               "at once.",
       .fallback = "1s",
       .least = Duration(std::chrono::milliseconds(1)).count()},
      {.name = "cron",
       .help = "When to poll, instead of `every`: minute, hour, day of month, month and day of "
               "week, with an optional field for the second before them. Put it in quotes."},
      {.name = "time_zone",
       .help = "The zone by whose clocks `cron` runs, as an IANA name such as `Europe/Berlin`.",
       .fallback = "UTC"},
  };
}

std::unique_ptr<Schedule> Schedule::make(const Settings& source) {
  const cctz::time_zone zone = load_zone(source["time_zone"]);
  const Settings& cron = source["cron"];
  if (!cron.given) return std::make_unique<IntervalSchedule>(source["every"].duration());
  if (source.has("every")) cron.fail("A source takes 'every' or 'cron', but not both.");
  try {
    return std::make_unique<CronSchedule>(cron.text, zone);
  } catch (const UsageError& error) {
    cron.fail(error.what());
  }
}

}  // namespace rowcall::schedule
