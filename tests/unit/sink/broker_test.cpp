#include "sink/broker/pipeline.hpp"
#include "sink/shipping.hpp"

namespace rowcall::sink::testing {
namespace {

using ::testing::ElementsAre;

/// A broker whose answers the test gives.
struct Script {
  Texts published;
  std::function<void(broker::Flights&)> answers;
};

class ScriptedLink final : public broker::Link {
 public:
  explicit ScriptedLink(Script& script) : script_(script) {}

  std::string check(const std::optional<std::string>&, const Deadline&) override { return ""; }
  std::size_t measure(const broker::Outgoing& outgoing) const override {
    const std::string_view body = outgoing.batch.text(outgoing.message.body);
    if (body == "!") throw Error(ErrorKind::bad_data, "Unfit.");
    return body.size();
  }
  bool has_room() override { return true; }
  void publish(const broker::Outgoing& outgoing, std::uint64_t) override {
    script_.published.emplace_back(outgoing.batch.text(outgoing.message.body));
  }
  bool flush() override { return false; }
  void receive(broker::Flights& flights) override {
    if (const auto answers = std::exchange(script_.answers, nullptr)) answers(flights);
  }

 private:
  Script& script_;
};

/// Each message's key is its body's first letter.
std::shared_ptr<Batch> keyed(const Texts& bodies) {
  auto batch = batch_of(bodies);
  for (Message& message : batch->messages)
    message.key = {message.body.begin, message.body.begin + 1};
  return batch;
}

/// Works a Pipeline step by step. Message 1 has been accepted, so the next of its size go together.
class Pipelined : public ::testing::Test, public Sink {
 protected:
  Pipelined() {
    const Setting root{.kind = Setting::Kind::group,
                       .fields = broker::Options::settings("", {{.name = "subject"}})};
    const Settings settings =
        config::read_text("{url: 'test://localhost', subject: s, in_flight: 4}", "/t.yaml", root);
    const broker::Options options({.destination_setting = "subject", .scheme = "test"}, settings);
    pipeline.emplace(std::make_shared<broker::Broker>(broker::Broker{
        options,
        [this](const auto&, const auto&) { return std::make_unique<ScriptedLink>(script); }}));
    const Sent first(*this, keyed({"00"}));
    connect();
    accept({1});
  }

  std::string check(const Deadline&) override { return ""; }
  void write(std::shared_ptr<Shipment> shipment) override { pipeline->add(std::move(shipment)); }

  /// Each gives what was published meanwhile.
  Texts step(std::function<void(broker::Flights&)> answers = nullptr) {
    script.answers = std::move(answers);
    pipeline->advance({});
    return std::exchange(script.published, {});
  }
  Texts accept(const std::vector<std::uint64_t>& numbers) {
    return step([&](broker::Flights& flights) {
      for (const std::uint64_t number : numbers) flights.accept(number);
    });
  }
  Texts connect() {
    for (const Deadline deadline = Deadline().within(patience);; pipeline->wait(-1)) {
      if (Texts published = step(); !published.empty()) return published;
      deadline.check("The pipeline");
    }
  }

  Script script;
  std::optional<broker::Pipeline> pipeline;
  const Error full{ErrorKind::transient, "Full."};
};

TEST_F(Pipelined, KeepsItsWindowFullAndTakesAnswersInAnyOrder) {
  const Sent sent(*this, keyed({"a", "b", "c", "d", "e", "f"}));
  EXPECT_THAT(step(), ElementsAre("a", "b", "c", "d"));
  EXPECT_THAT(accept({3, 99, 1}), ElementsAre());
  EXPECT_THAT(accept({2}), ElementsAre("e", "f"));
  accept({7, 6, 5, 4});
  EXPECT_EQ(sent.verdicts(), "aaaaaa");
}

TEST_F(Pipelined, WhatPassedARefusedMessageFollowsItAgainOneAtATime) {
  const Sent refused(*this, keyed({"a", "b", "c"}));
  const Sent other(*this, keyed({"x"}));
  step();
  accept({4, 5, 2});
  step([&](broker::Flights& flights) {
    flights.refuse_id(Hash::of("b").hex(), full);
    flights.accept(3);
  });
  EXPECT_EQ(refused.verdicts() + other.verdicts(), "auua");
  EXPECT_EQ(refused.error_kind(), ErrorKind::transient);

  const Sent again(*this, keyed({"b", "c"}));
  EXPECT_THAT(step(), ElementsAre("b"));
  EXPECT_THAT(accept({6}), ElementsAre("c"));
}

TEST_F(Pipelined, NothingPassesARefusedMessageOfItsKey) {
  const Sent sent(*this, keyed({"a1", "b1", "a2", "b2"}));
  EXPECT_THAT(step(), ElementsAre("a1", "b1"));
  EXPECT_THAT(accept({2}), ElementsAre("a2"));
  EXPECT_THAT(step([&](broker::Flights& flights) { flights.refuse(3, full); }), ElementsAre());
  accept({4});
  EXPECT_EQ(sent.verdicts(), "auuu");
}

TEST_F(Pipelined, ABusyKeyHoldsUpItsOwnStreamAndNoOther) {
  const auto stream = std::make_shared<Stream>();
  const Sent first(*this, keyed({"a1", "a2"}), stream);
  const Sent second(*this, keyed({"b1"}), stream);
  const Sent other(*this, keyed({"a9"}));
  EXPECT_THAT(step(), ElementsAre("a1", "a9"));
  EXPECT_THAT(accept({2, 3}), ElementsAre("a2", "b1"));
  accept({4, 5});
  EXPECT_EQ(first.verdicts() + second.verdicts() + other.verdicts(), "aaaa");
}

TEST_F(Pipelined, ALargerMessageFliesAloneAndSoTakesTheBlameAlone) {
  const Sent sent(*this, keyed({"a", "large", "b"}));
  EXPECT_THAT(step(), ElementsAre("a"));
  EXPECT_THAT(accept({2}), ElementsAre("large"));
  step([](broker::Flights&) { throw Error(ErrorKind::bad_data, "Too large."); });
  EXPECT_THAT(connect(), ElementsAre("b"));
  accept({1});
  EXPECT_EQ(sent.verdicts(), "ara");
}

TEST_F(Pipelined, NoneIsRejectedWhereSeveralCouldBeToBlame) {
  const Sent sent(*this, keyed({"a", "b", "c"}));
  step();
  step([](broker::Flights& flights) {
    flights.accept(2);
    throw Error(ErrorKind::bad_data, "Too large.");
  });
  EXPECT_EQ(sent.verdicts(), "auu");
  EXPECT_EQ(sent.error_kind(), ErrorKind::transient);
}

TEST_F(Pipelined, AnUnfitMessageIsRejectedInItsTurn) {
  const Sent sent(*this, keyed({"a", "!", "b"}), stream_that_halts_on_rejection());
  EXPECT_THAT(step(), ElementsAre("a"));
  EXPECT_THAT(accept({2}), ElementsAre());
  EXPECT_EQ(sent.verdicts(), "aru");
}

TEST_F(Pipelined, AHaltSendsNoMoreButAwaitsWhatIsInTheAir) {
  const auto stream = std::make_shared<Stream>();
  const Sent begun(*this, keyed({"a", "b", "c", "d", "e"}), stream);
  const Sent queued(*this, keyed({"f"}), stream);
  step();
  stream->halted = true;
  EXPECT_THAT(accept({2, 3}), ElementsAre());
  EXPECT_EQ(queued.verdicts(), "u");
  accept({4, 5});
  EXPECT_EQ(begun.verdicts(), "aaaau");
  EXPECT_EQ(begun.error_kind(), std::nullopt);
}

TEST_F(Pipelined, WhenDestroyedHandsBackEverything) {
  const Sent begun(*this, keyed({"a", "b"}));
  step();
  accept({2});
  const Sent queued(*this, keyed({"c"}));
  pipeline.reset();
  EXPECT_EQ(begun.verdicts() + queued.verdicts(), "auu");
}

}  // namespace
}  // namespace rowcall::sink::testing
