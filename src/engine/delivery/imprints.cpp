#include "engine/delivery/imprints.hpp"

#include <utility>

namespace rowcall::engine {

void Imprints::add_loose(std::string_view packed) {
  for (Unpacker in(packed); !in.done();) {
    const std::uint64_t place = in.number();
    loose_[place] = in.number();
  }
}

void Imprints::load(std::string_view packed) {
  *this = {};
  add_loose(packed);
}

std::string Imprints::pack() const {
  Packer loose;
  for (const auto& [place, version] : loose_) append(loose, {place, version});
  std::string packed = loose.take();
  for (const Bundle& bundle : bundles_) packed += bundle.packed;
  return packed;
}

std::optional<std::uint64_t> Imprints::take(std::uint64_t place, std::uint64_t parcel) {
  const auto found = loose_.extract(place);
  if (found.empty()) return std::nullopt;
  Packer packer;
  append(packer, {place, found.mapped()});
  file(parcel, packer.take());
  return found.mapped();
}

void Imprints::keep_only(const std::function<bool(source::Imprint)>& may_return) {
  std::erase_if(loose_,
                [&](const auto& entry) { return !may_return({entry.first, entry.second}); });
  if (loose_.empty()) loose_.rehash(0);
}

void Imprints::file(std::uint64_t parcel, std::string packed) {
  if (!bundles_.empty() && bundles_.back().parcel == parcel)
    bundles_.back().packed += packed;
  else if (!packed.empty())
    bundles_.push_back({parcel, std::move(packed)});
}

void Imprints::release(std::uint64_t parcel) {
  for (Bundle& bundle : bundles_) bundle.released |= bundle.parcel == parcel;
}

void Imprints::drop_released() {
  bundles_.remove_if([](const Bundle& bundle) { return bundle.released; });
}

void Imprints::loosen(std::optional<std::uint64_t> parcel) {
  const auto is_meant = [&](const Bundle& bundle) { return !parcel || bundle.parcel == *parcel; };
  for (const Bundle& bundle : bundles_) {
    if (is_meant(bundle)) add_loose(bundle.packed);
  }
  bundles_.remove_if(is_meant);
}

}  // namespace rowcall::engine
