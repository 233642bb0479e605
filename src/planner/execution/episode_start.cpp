#include "planner/execution/episode_start.hpp"

#include "runtime/reference/interpreter.hpp"

#include <bit>

namespace gradplan {

EpisodeStart::EpisodeStart(const CheckedModel& model, std::uint64_t seed)
    : model_(model), seed_(seed),
      interpreter_(model.terminations.empty() ? nullptr : std::make_unique<Interpreter>(model)) {}
EpisodeStart::EpisodeStart(EpisodeStart&& other) noexcept = default;
EpisodeStart::~EpisodeStart() = default;

bool EpisodeStart::is_terminal(int episode) {
  if (interpreter_) {
    // Inverted, so that it differs from the noise of the episode's steps.
    const std::uint64_t noise = ~(std::rotl(seed_, 32) ^ static_cast<std::uint64_t>(episode));
    terminal_ = interpreter_->met_termination(model_.initial_state, noise).has_value();
    if (!interpreter_->drew()) {
      interpreter_.reset();
    }
  }
  return terminal_;
}

} // namespace gradplan
