#include "engine/delivery/checkpoint.hpp"

#include "core/packing.hpp"

namespace rowcall::engine {
namespace {

constexpr std::string_view checkpoint_mark = "rowcall checkpoint 1\n";

void pack_whole_progress(Packer& out, const state::Progress& progress) {
  out.text(progress.identity).text(progress.position).number(progress.notes.size());
  for (const auto& [key, note] : progress.notes) {
    const state::Note& kept = note.value();
    out.number(key).text(kept.head).text(*kept.body);
  }
}

state::Progress unpack_whole_progress(Unpacker& in, std::optional<std::string> read_up_to) {
  state::Progress progress{std::string(in.text()), std::string(in.text()), std::move(read_up_to),
                           true};
  for (std::uint64_t left = in.number(); left > 0; --left) {
    const auto key = static_cast<std::int64_t>(in.number());
    progress.notes[key] =
        state::Note{std::string(in.text()), std::make_shared<const std::string>(in.text())};
  }
  return progress;
}

}  // namespace

std::string Checkpoint::pack() const {
  Packer out;
  out.text(checkpoint_mark).number(session).number(number);
  out.number(footing.serial).number(footing.parked).number(footing.letters);
  out.number(footing.read_up_to ? 1 : 0);
  if (footing.read_up_to) out.text(*footing.read_up_to);
  out.number(footing.progress ? 1 : 0);
  if (footing.progress) pack_whole_progress(out, *footing.progress);
  return out.text(letters).text(rows).take();
}

std::optional<Checkpoint> Checkpoint::unpack(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  try {
    Unpacker in(bytes);
    if (in.text() == checkpoint_mark) {
      Checkpoint found{.session = in.number(), .number = in.number()};
      Footing& footing = found.footing;
      footing.serial = in.number();
      footing.parked = static_cast<std::int64_t>(in.number());
      footing.letters = static_cast<std::int64_t>(in.number());
      if (in.number() != 0) footing.read_up_to = in.text();
      if (in.number() != 0) footing.progress = unpack_whole_progress(in, footing.read_up_to);
      found.letters = in.text();
      found.rows = in.text();
      return found;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_setup) throw;
  }
  throw Error(ErrorKind::bad_setup,
              "The progress that it holds for this source is damaged, or is not rowcall's.");
}

std::string Standing::pack() const {
  if (accounts.empty()) return {};
  Packer out;
  out.number(serial).number(doubtful ? 1 : 0);
  for (const auto& [sink, account] : accounts) {
    out.text(sink).text(account.source).number(account.session).number(account.earlier_session);
    out.number(account.number).number(static_cast<std::uint64_t>(account.order));
    out.number(account.spared.versions.size());
    for (const auto& [place, version] : account.spared.versions) out.number(place).number(version);
  }
  return out.take();
}

Standing Standing::unpack(std::string_view bytes) {
  if (bytes.empty()) return {};
  Unpacker in(bytes);
  Standing standing{.serial = in.number(), .doubtful = in.number() != 0};
  while (!in.done()) {
    Account& account = standing.accounts[std::string(in.text())];
    account = {std::string(in.text()), in.number(), in.number(), in.number(),
               static_cast<Account::Order>(in.number())};
    for (std::uint64_t left = in.number(); left > 0; --left)
      account.spared.versions.insert({in.number(), in.number()});
  }
  return standing;
}

}  // namespace rowcall::engine
