#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "core/text.hpp"
#include "sink/file/file_sink.hpp"
#include "sink/file/open_file.hpp"
#include "sink/on_disk.hpp"
#include "sink/stdout/stdout_sink.hpp"

namespace rowcall::sink::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::ThrowsMessage;

/// Points standard output at `descriptor` for as long as it lives.
class Redirection {
 public:
  explicit Redirection(int descriptor) {
    std::fflush(stdout);
    ::dup2(descriptor, STDOUT_FILENO);
  }
  ~Redirection() {
    ::dup2(saved_, STDOUT_FILENO);
    ::close(saved_);
  }

 private:
  int saved_ = ::dup(STDOUT_FILENO);
};

/// What every sink that needs no server must do.
class Contract : public OnDisk, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Runs `use` on a sink, destroys that, and gives the bodies that arrived.
  Texts arrived_after(const std::function<void(Sink&)>& use) const {
    if (GetParam() == "stdout") {
      const Redirection redirection(OpenFile(out, O_WRONLY | O_CREAT).descriptor());
      use(*make_sink(stdout_kind(), "{}"));
    } else {
      use(*open(GetParam()));
    }
    if (!fs::is_directory(out)) return lines_in(contents(out));
    Texts bodies;
    for (const std::string& name : names()) bodies.push_back(contents(out / name));
    return bodies;
  }
};

INSTANTIATE_TEST_SUITE_P(Sinks, Contract, ::testing::Values("path", "folder", "stdout"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Contract, DeliversShipmentsInOrderAndByteForByte) {
  const Texts first{"MSH|1\rPID|2\r", "", std::string("\0\xFF", 2), std::string(100'000, 'x')};
  const Texts second = numbered("row ", GetParam() == "folder" ? 70 : 1500);
  std::string verdicts;
  const Texts arrived = arrived_after([&](Sink& sink) {
    const auto stream = std::make_shared<Stream>();
    const Sent one(sink, batch_of(first), stream);
    const Sent two(sink, batch_of(second), stream);
    verdicts = one.verdicts() + two.verdicts();
  });
  Texts all = first;
  all.insert(all.end(), second.begin(), second.end());
  EXPECT_EQ(arrived, all);
  EXPECT_EQ(verdicts, std::string(all.size(), 'a'));
}

TEST_P(Contract, SendsNothingOfAHaltedStream) {
  const auto halted = std::make_shared<Stream>();
  halted->halted = true;
  std::string verdicts;
  const Texts arrived = arrived_after([&](Sink& sink) {
    const Sent held(sink, batch_of({"a", "b"}), halted);
    verdicts = Sent(sink, batch_of({"c"})).verdicts() + held.verdicts();
  });
  EXPECT_THAT(arrived, ElementsAre("c"));
  EXPECT_EQ(verdicts, "auu");
}

TEST_P(Contract, WhenDestroyedHandsBackEverythingAndKnowsWhatArrived) {
  std::vector<Sent> sent;
  const Texts bodies = numbered("", 200);
  const Texts arrived = arrived_after([&](Sink& sink) {
    const auto stream = std::make_shared<Stream>();
    for (const std::string& body : bodies) sent.emplace_back(sink, batch_of({body}), stream);
  });
  for (std::size_t at = 0; at < bodies.size(); ++at)
    EXPECT_EQ(sent[at].verdicts(), at < arrived.size() ? "a" : "u");
  EXPECT_EQ(arrived, Texts(bodies.begin(), bodies.begin() + std::ssize(arrived)));
}

TEST_P(Contract, ALineFeedIsRejectedWhereMessagesAreLines) {
  std::string verdicts;
  const Texts arrived = arrived_after([&](Sink& sink) {
    verdicts = Sent(sink, batch_of({"a", "b\nc", "d"})).verdicts();
    verdicts +=
        Sent(sink, batch_of({"e", "f\n", "g"}), stream_that_halts_on_rejection()).verdicts();
  });
  const bool lines = GetParam() != "folder";
  EXPECT_EQ(verdicts, lines ? "araaru" : "aaaaaa");
  EXPECT_EQ(arrived, (lines ? Texts{"a", "d", "e"} : Texts{"a", "b\nc", "d", "e", "f\n", "g"}));
}

TEST_P(Contract, AFormatThatItCannotCarryIsRefusedBeforeAnyMessage) {
  const Batch avro{.binary = true};
  const Batch headless{.cloud_events = CloudEvents::binary};
  arrived_after([&](Sink& sink) {
    EXPECT_THAT([&] { sink.expect({.blank = &headless}); },
                ThrowsMessage<Error>(HasSubstr("structured mode")));
    const auto expect_avro = [&] { sink.expect({.blank = &avro}); };
    if (GetParam() == "folder")
      EXPECT_NO_THROW(expect_avro());
    else
      EXPECT_THAT(expect_avro, ThrowsMessage<Error>(HasSubstr("`folder:`")));
  });
}

TEST_F(OnDisk, CheckMakesNothingAndSendingMakesTheFolders) {
  for (const std::string setting : {"path", "folder"}) {
    out = root / setting / "deep/out";
    EXPECT_THAT(open(setting)->check({}), HasSubstr("does not exist yet"));
    EXPECT_FALSE(fs::exists(root / setting));
    EXPECT_EQ(send(setting, {"a"}), "a");
  }
}

TEST_F(OnDisk, APlaceThatCannotTakeFilesIsABadSetup) {
  std::ofstream(root / "file") << "x";
  ASSERT_EQ(::mkfifo((root / "fifo").c_str(), 0600), 0);
  for (const auto& [setting, place, words] :
       std::vector<std::array<std::string, 3>>{{"path", "fifo", "not a regular file"},
                                               {"path", ".", "`folder:`"},
                                               {"path", "file/out", "Not a directory"},
                                               {"folder", "file", "Not a directory"}}) {
    out = root / place;
    const auto sink = open(setting);
    EXPECT_THAT([&] { sink->check({}); }, ThrowsMessage<Error>(HasSubstr(words)));
    const Sent sent(*sink, batch_of({"a"}));
    EXPECT_EQ(sent.verdicts(), "u");
    EXPECT_EQ(sent.error_kind(), ErrorKind::bad_setup) << place;
  }
}

TEST_F(OnDisk, AFullDiskLeavesNoPartOfAWrite) {
  for (const std::string setting : {"path", "folder"}) {
    out = root / setting;
    const auto sink = open(setting);
    const Texts bodies{"second", std::string(5000, 'x')};
    EXPECT_EQ(Sent(*sink, batch_of({"first"})).verdicts(), "a");
    std::optional<SizeLimit> limit(std::in_place, 1000, SIG_IGN);
    const Sent failed(*sink, batch_of(bodies));
    const std::string verdicts = failed.verdicts();
    limit.reset();
    EXPECT_EQ(verdicts, "uu");
    EXPECT_EQ(failed.error_kind(), ErrorKind::transient);
    EXPECT_TRUE(failed.result().stream->halted);
    EXPECT_EQ(Sent(*sink, batch_of(bodies)).verdicts(), "aa");
    EXPECT_EQ(setting == "path" ? lines_in(contents(out)).size() : names().size(), 3);
  }
}

TEST_F(OnDisk, ALineTornByACrashIsRemoved) {
  const auto die_while_writing = [&] {
    const SizeLimit limit(16, [](int) { std::raise(SIGKILL); });
    send("path", {"whole", "torn\rin the middle"});
  };
  std::ofstream(out) << "own";
  EXPECT_EXIT(die_while_writing(), ::testing::KilledBySignal(SIGKILL), "");
  ASSERT_EQ(contents(out), "own\nwhole\ntorn\ri");
  EXPECT_EQ(send("path", {"next"}), "a");
  EXPECT_EQ(contents(out), "own\nwhole\nnext\n");
}

TEST_F(OnDisk, AnUnfinishedLineOfSomeoneElseIsKept) {
  std::ofstream(out) << "before";
  send("path", {"a"});
  std::ofstream(out, std::ios::app) << "after";
  send("path", {"b"});
  EXPECT_EQ(contents(out), "before\na\nafter\nb\n");
}

TEST_F(OnDisk, WritingGoesOnAtThePathAfterAnyRotation) {
  const auto sink = open("path");
  const std::vector<std::function<void()>> rotations{[] {}, [&] { fs::rename(out, root / "old"); },
                                                     [&] { fs::remove(out); },
                                                     [&] { fs::resize_file(out, 0); }};
  for (std::size_t step = 0; step < rotations.size(); ++step) {
    rotations[step]();
    EXPECT_EQ(Sent(*sink, batch_of({std::to_string(step)})).verdicts(), "a");
    EXPECT_EQ(contents(out), fmt::format("{}\n", step));
  }
  EXPECT_EQ(contents(root / "old"), "0\n");
}

TEST_F(OnDisk, TwoSinksOnOneFileKeepEachOthersLines) {
  const std::array sinks{open("path"), open("path")};
  const Texts left = numbered("l", 3000, 100);
  const Texts right = numbered("r", 3000, 100);
  const Sent one(*sinks[0], batch_of(left));
  const Sent two(*sinks[1], batch_of(right));
  EXPECT_EQ(one.verdicts() + two.verdicts(), std::string(6000, 'a'));
  const std::string lefts = join(left, "\n") + "\n";
  const std::string rights = join(right, "\n") + "\n";
  EXPECT_TRUE(contents(out) == lefts + rights || contents(out) == rights + lefts);
}

TEST_F(OnDisk, ARepeatAfterARestartMakesNoSecondFile) {
  send("folder", {"a", "b"});
  const Texts before = names();
  EXPECT_THAT(before[0], MatchesRegex("[0-9]{16}-" + Hash::of("a").hex() + "\\.json"));
  std::ofstream(out / ".rowcall-0.tmp") << "stale";
  EXPECT_EQ(send("folder", {"b", "c"}), "aa");
  EXPECT_THAT(names(), ElementsAre(before[0], before[1], HasSubstr(Hash::of("c").hex())));
}

class OnAPipe : public ::testing::TestWithParam<std::size_t> {
 protected:
  OnAPipe() { EXPECT_EQ(::pipe(ends.data()), 0); }
  std::array<int, 2> ends{};
};

INSTANTIATE_TEST_SUITE_P(LineSizes, OnAPipe, ::testing::Values(1000, 100'000));

TEST_P(OnAPipe, AStopWhileItIsFullLeavesWholeLinesThatAreAllAccepted) {
  const Texts bodies = numbered("", static_cast<int>(2'000'000 / GetParam()), GetParam());
  std::string verdicts;
  {
    const Redirection redirection(ends[1]);
    auto sink = make_sink(stdout_kind(), "{}");
    const Sent sent(*sink, batch_of(bodies));
    wait_for_trouble(*sink);
    sink.reset();
    verdicts = sent.verdicts();
  }
  ::close(ends[1]);
  std::string text(3'000'000, '\0');
  text.resize(::read(ends[0], text.data(), text.size()));
  const Texts arrived = lines_in(text);
  EXPECT_LT(arrived.size(), bodies.size());
  EXPECT_EQ(verdicts,
            std::string(arrived.size(), 'a') + std::string(bodies.size() - arrived.size(), 'u'));
}

TEST_P(OnAPipe, AClosedReaderIsABadSetup) {
  std::signal(SIGPIPE, SIG_IGN);
  ::close(ends[0]);
  std::optional<Error> error;
  {
    const Redirection redirection(ends[1]);
    const auto sink = make_sink(stdout_kind(), "{}");
    error = Sent(*sink, batch_of(numbered("", 1, GetParam()))).result().error;
  }
  ASSERT_TRUE(error);
  EXPECT_EQ(error->kind(), ErrorKind::bad_setup);
  EXPECT_EQ(error->code(), "EPIPE");
}

}  // namespace
}  // namespace rowcall::sink::testing
