#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace rowcall::migrate {

/// Sentences in the order in which they were first made.
class Sentences {
 public:
  void add(std::string sentence) {
    if (std::ranges::count(all_, sentence) == 0) all_.push_back(std::move(sentence));
  }
  const std::vector<std::string>& all() const { return all_; }

 private:
  std::vector<std::string> all_;
};

/// What the user must know of a translation. None quotes a value that may be secret.
struct Remarks {
  Sentences to_do;
  Sentences not_carried;
  /// How the messages will differ.
  Sentences differences;
};

}  // namespace rowcall::migrate
