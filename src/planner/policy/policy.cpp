#include <gradplan/policy.hpp>

#include "compiler/model/non_fluents.hpp"
#include "core/access.hpp"
#include "core/atomic_file.hpp"
#include "core/float_mode.hpp"
#include "planner/execution/preview.hpp"
#include "planner/policy/policy_file.hpp"
#include "planner/policy/policy_runner.hpp"
#include "runtime/backend.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

/// A network that was made with other non-fluents can read noisy fluents that do not affect this task's
/// reward.
bool meets_noise(const Task& task, const PolicyData& data) {
  const auto* network = std::get_if<Network>(&data.content);
  return task.is_stochastic() || (network != nullptr && network->features != task.features() &&
                                  std::ranges::any_of(task.model().expressions, is_draw, &Expr::kind));
}

} // namespace

/// Copies share the data, but not the task, whose graph grows when it is evaluated.
struct Policy::Impl {
  Impl(const Model& problem, std::shared_ptr<const PolicyData> shared)
      : model(with_own_series(problem, shared->horizon)), data(std::move(shared)),
        task(checked_model(model), data->keeps_invariants, std::holds_alternative<Network>(data->content)),
        runner(task, data, stream_seed(0, Stream::Choices)) {}

  Model model;
  std::shared_ptr<const PolicyData> data;
  Task task;
  PolicyRunner runner;
};

Policy make_policy(const Model& model, PolicyData data) {
  const DefaultFloatMode mode;
  return Access::wrap<Policy>(
      std::make_unique<Access::Inside<Policy>::Impl>(model, std::make_shared<PolicyData>(std::move(data))));
}

const PolicyData& policy_data(const Policy& policy) {
  return *Access::impl(policy).data;
}

const Model& policy_model(const Policy& policy) {
  return Access::impl(policy).model;
}

Policy Policy::load(const Model& model, const std::filesystem::path& file) {
  const DefaultFloatMode mode;
  return make_policy(model, read_policy(model, file));
}

void Policy::save(const std::filesystem::path& file) const {
  const DefaultFloatMode mode;
  write_atomically(file, policy_text(impl_->model, *impl_->data));
}

Policy::Policy(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

Policy::Policy(const Policy& other) {
  const DefaultFloatMode mode;
  if (other.impl_) {
    impl_ = std::make_unique<Impl>(other.impl_->model, other.impl_->data);
    impl_->runner.continue_from(other.impl_->runner);
  }
}

Policy& Policy::operator=(const Policy& other) {
  return *this = Policy(other);
}

Policy::Policy(Policy&& other) noexcept = default;
Policy& Policy::operator=(Policy&& other) noexcept = default;
Policy::~Policy() = default;

PolicyKind Policy::kind() const {
  return static_cast<PolicyKind>(impl_->data->content.index());
}

int Policy::horizon() const {
  return impl_->data->horizon;
}

Vector Policy::input() const {
  return impl_->runner.observes() ? Vector::Observation : Vector::State;
}

std::span<const double> Policy::act(int step, std::span<const double> input) {
  const DefaultFloatMode mode;
  return impl_->runner.act(step, input);
}

ExpectedPlan Policy::expected_plan() const {
  const DefaultFloatMode mode;
  return impl_->runner.expected_plan();
}

bool Policy::is_made_for(std::span<const double> state) const {
  const DefaultFloatMode mode;
  const auto* plan = std::get_if<StepPlan>(&impl_->data->content);
  return plan == nullptr ||
         is_same_state(plan->start.empty() ? impl_->model.initial_state() : plan->start, state);
}

std::vector<std::string> Policy::warnings(int horizon) const {
  const CheckedModel& model = impl_->task.model();
  std::vector<std::string> found = describe_early_ends(model, horizon > 0 ? horizon : impl_->data->horizon);
  if (const auto* network = std::get_if<Network>(&impl_->data->content)) {
    for (const std::size_t index : network->series) {
      if (!model.series || model.series->column(index) < 0) {
        found.push_back("warning: the network was trained on a series '" + non_fluent_name(model, index) +
                        "', which is a constant here");
      }
    }
  }
  return found;
}

void Policy::update(const Model& model) {
  const DefaultFloatMode mode;
  check_update(*checked_model(impl_->model), *checked_model(model));
  auto next = std::make_unique<Impl>(model, impl_->data);
  next->runner.continue_from(impl_->runner);
  impl_ = std::move(next);
}

void Policy::forecast(int step, std::size_t index, std::span<const double> values) {
  const DefaultFloatMode mode;
  set_forecast(*checked_model(impl_->model), step, index, values);
}

Model Policy::model() const {
  return with_own_series(impl_->model);
}

Evaluation Policy::evaluate(int horizon, const EvaluationOptions& options, std::uint64_t seed) {
  const DefaultFloatMode mode;
  const Task& task = impl_->task;
  const int steps = resolve_horizon(task.model(), horizon == 0 ? this->horizon() : horizon);
  if (kind() == PolicyKind::Plan && steps > this->horizon()) {
    throw Error(Error::Kind::Usage, "the plan has " + std::to_string(this->horizon()) +
                                        " steps, so it cannot be played for " + std::to_string(steps));
  }
  // A separate runner, so that an episode which the caller is playing goes on undisturbed.
  PolicyRunner runner(task, impl_->data, stream_seed(seed, Stream::Choices));
  const EpisodeOptions episodes{
      .horizon = steps,
      .episodes = resolve_episodes(task.dynamics(), meets_noise(task, *impl_->data), steps, options.episodes),
      .recording = options,
      .seed = stream_seed(seed, Stream::Scoring),
      .observes = runner.observes(),
      .lenient = true};
  return play_episodes(task.model(), task.dynamics(), std::bind_front(&PolicyRunner::act, &runner), episodes);
}

} // namespace gradplan
