#include "state/location.hpp"

#include "core/error.hpp"
#include "state/sqlite_store.hpp"

namespace rowcall::state {

Location::Location(const std::string& text, const std::filesystem::path& base)
    : base_(base), folder_((base / text).lexically_normal()), name_(folder_) {
  if (text.find(":/") != std::string::npos) throw UsageError("The state must be a folder.");
}

std::unique_ptr<Store> Location::open() const { return open_store(folder_); }

std::unique_ptr<Store> Location::peek() const { return peek_at_store(folder_); }

std::unique_ptr<Store> Location::copy() const { return copy_of_store(folder_); }

}  // namespace rowcall::state
