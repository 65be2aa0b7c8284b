#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "sink/on_disk.hpp"

namespace rowcall::sink::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::MatchesRegex;

class Rotating : public OnDisk {
 protected:
  Rotating() { fs::create_directory(out); }

  std::unique_ptr<Sink> rotating(const std::string& when) const {
    return make_sink(file_kind(), fmt::format("{{path: '{}', rotate: {}}}", file.native(), when));
  }
  std::string send_rotating(const std::string& when, const Texts& bodies) const {
    const auto sink = rotating(when);
    return Sent(*sink, batch_of(bodies)).verdicts();
  }
  /// In the order of their names.
  Texts files() const {
    Texts texts;
    for (const std::string& name : names()) texts.push_back(contents(out / name));
    return texts;
  }

  fs::path file = out / "log.jsonl";
};

TEST_F(Rotating, FillsEachFileToItsSizeWithWholeLines) {
  const std::string half(511, 'h');
  const std::string huge(5000, 'x');
  EXPECT_EQ(send_rotating("{size: 1kB}", {half, half, "", huge, "a"}), "aaaaa");
  EXPECT_EQ(send_rotating("{size: 1kB}", {half, half}), "aa");
  EXPECT_THAT(files(), ElementsAre(half + "\n" + half + "\n", "\n", huge + "\n",
                                   "a\n" + half + "\n", half + "\n"));
  Texts retired = names();
  EXPECT_EQ(retired.back(), "log.jsonl");
  retired.pop_back();
  EXPECT_THAT(retired, Each(MatchesRegex("log-[0-9]{8}T[0-9]{6}\\.[0-9]{6}Z\\.jsonl")));
}

TEST_F(Rotating, NamesRiseThoughTheClockWasSetBack) {
  std::ofstream(out / "log-22000101T000000.999999Z.jsonl") << "earlier\n";
  send_rotating("{size: 1kB}", numbered("", 3, 1000));
  EXPECT_THAT(names(),
              ElementsAre("log-22000101T000000.999999Z.jsonl", "log-22000101T000001.000000Z.jsonl",
                          "log-22000101T000001.000001Z.jsonl", "log.jsonl"));
}

TEST_F(Rotating, AFileOfAnEarlierPeriodTakesNoMore) {
  send_rotating("{age: 3650d}", {"a"});
  send_rotating("{age: 3650d}", {"b"});
  fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days(3650));
  send_rotating("{age: 3650d}", {"c"});
  EXPECT_THAT(files(), ElementsAre("a\nb\n", "c\n"));
}

TEST_F(Rotating, AnIdleFileIsRotatedWhenItsPeriodEnds) {
  const auto sink = rotating("{age: 1s}");
  EXPECT_EQ(Sent(*sink, batch_of({"a"})).verdicts(), "a");
  for (const Deadline deadline = Deadline().within(patience); fs::exists(file);) {
    deadline.check("The sink");
    deadline.sleep(std::chrono::milliseconds(20));
  }
  EXPECT_THAT(files(), ElementsAre("a\n"));
}

TEST_F(Rotating, ALineTornByACrashIsNotLeftInARotatedFile) {
  const std::string most(1000, 'm');
  const auto die_while_writing = [&] {
    const SizeLimit limit(1005, [](int) { std::raise(SIGKILL); });
    send_rotating("{size: 1kB}", {most, "torn in the middle"});
  };
  EXPECT_EXIT(die_while_writing(), ::testing::KilledBySignal(SIGKILL), "");
  ASSERT_EQ(contents(file), most + "\ntorn");
  send_rotating("{size: 1kB}", {most});
  EXPECT_THAT(files(), ElementsAre(most + "\n", most + "\n"));
}

TEST_F(Rotating, TwoSinksOnOnePathLoseNoLine) {
  const std::array sinks{rotating("{size: 1kB}"), rotating("{size: 1kB}")};
  const std::array sent{numbered("l", 150, 100), numbered("r", 150, 100)};
  const Sent one(*sinks[0], batch_of(sent[0]));
  const Sent two(*sinks[1], batch_of(sent[1]));
  EXPECT_EQ(one.verdicts() + two.verdicts(), std::string(300, 'a'));
  std::array<Texts, 2> arrived;
  for (const std::string& text : files()) {
    EXPECT_LE(text.size(), 1024);
    for (const std::string& line : lines_in(text)) arrived[line[0] == 'l' ? 0 : 1].push_back(line);
  }
  EXPECT_EQ(arrived, sent);
}

TEST_F(Rotating, NeedsAPathAndALimit) {
  EXPECT_THROW(rotating("{}"), UsageError);
  EXPECT_THROW(make_sink(file_kind(), "{folder: out, rotate: {size: 1MB}}"), UsageError);
}

}  // namespace
}  // namespace rowcall::sink::testing
