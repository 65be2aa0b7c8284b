#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/packing.hpp"
#include "source/source.hpp"

namespace rowcall::engine {

/// The rows that one sink has committed, for as long as they could be read again. While all goes
/// well they are only packed bytes, filed under their parcel until the state has left that behind.
/// After a failure they are loose, and each row that is read is looked for among them.
class Imprints {
 public:
  static void append(Packer& packer, source::Imprint imprint) {
    packer.number(imprint.place).number(imprint.version);
  }

  /// Replaces all with loose imprints. Where a place comes twice, the later one counts.
  void load(std::string_view packed);
  std::string pack() const;

  bool has_loose() const { return !loose_.empty(); }
  /// The version that is loose at `place`, if one is. It is filed under `parcel` from now on.
  std::optional<std::uint64_t> take(std::uint64_t place, std::uint64_t parcel);
  /// Drops the loose imprints whose rows will never be read again.
  void keep_only(const std::function<bool(source::Imprint)>& may_return);

  void file(std::uint64_t parcel, std::string packed);
  /// The next commit of the state leaves this parcel behind.
  void release(std::uint64_t parcel);
  /// That commit has been made.
  void drop_released();
  /// The rows of this parcel, or of all, may be read again.
  void loosen(std::optional<std::uint64_t> parcel = std::nullopt);

 private:
  struct Bundle {
    std::uint64_t parcel = 0;
    std::string packed;
    bool released = false;
  };

  void add_loose(std::string_view packed);

  /// Oldest first, and all newer than what is loose.
  std::list<Bundle> bundles_;
  std::unordered_map<std::uint64_t, std::uint64_t> loose_;
};

}  // namespace rowcall::engine
