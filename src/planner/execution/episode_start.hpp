#pragma once

#include "compiler/model/checked_model.hpp"

#include <cstdint>
#include <memory>

namespace gradplan {

class Interpreter;

/// Applies `termination` to the initial state. An episode that meets it there takes no step.
class EpisodeStart {
public:
  EpisodeStart(const CheckedModel& model, std::uint64_t seed);
  EpisodeStart(EpisodeStart&& other) noexcept;
  ~EpisodeStart();

  /// A condition with a draw can end some episodes and not others.
  bool is_terminal(int episode);
  /// Whether the last answer holds for all episodes.
  [[nodiscard]] bool is_certain() const { return !interpreter_; }

private:
  const CheckedModel& model_;
  std::uint64_t seed_;
  /// Null once the answer is known to be the same for all episodes.
  std::unique_ptr<Interpreter> interpreter_;
  bool terminal_ = false;
};

} // namespace gradplan
