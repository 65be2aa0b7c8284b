#pragma once

#include <filesystem>
#include <memory>

#include "state/store.hpp"

namespace rowcall::state {

inline constexpr std::string_view store_file_name = "state.db";

/// Opens the state in `folder`, or makes it. The caller must hold the folder's lock. State from a
/// newer release is refused untouched.
std::unique_ptr<Store> open_store(const std::filesystem::path& folder);

/// Opens the state for reading, beside whichever process holds it. A missing one reads as empty.
std::unique_ptr<Store> peek_at_store(const std::filesystem::path& folder);

/// A copy of the state, whose changes are thrown away.
std::unique_ptr<Store> copy_of_store(const std::filesystem::path& folder);

/// A state that lasts as long as the object.
std::unique_ptr<Store> temporary_store();

}  // namespace rowcall::state
