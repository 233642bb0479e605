// The structs and enums of release 0.1.0. Later releases may add to their ends, so never change a line here.

#include <gradplan/gradplan.hpp>

#include <catch2/catch.hpp>

#include <type_traits>

namespace gradplan::testing::released_structs {
namespace {

using std::int64_t, std::optional, std::size_t, std::string, std::uint64_t, std::vector;
using OnProgress = std::function<void(const Progress&)>;
using OnWarning = std::function<void(const string&)>;

template <typename Struct, typename Type> struct Member {
  Type Struct::* pointer;
  Type initial;
};

/// Compiles only if the member has exactly this type.
template <typename Type, typename Struct>
Member<Struct, Type> is(std::type_identity_t<Type> Struct::* pointer, Type initial = {}) {
  return {pointer, std::move(initial)};
}

template <typename Type>
concept Scalar = std::is_arithmetic_v<Type> || std::is_enum_v<Type>;

/// A number that tells a member's value from the `changed` one. Nested structs are told apart by type.
template <typename Type> double digest(const Type& value) {
  if constexpr (Scalar<Type>) {
    return static_cast<double>(value);
  } else if constexpr (requires { value.size(); }) {
    return static_cast<double>(value.size());
  } else if constexpr (std::is_constructible_v<bool, Type>) {
    return value ? 1 : 0;
  }
  return 0;
}

template <typename Type> Type changed(Type value) {
  if constexpr (Scalar<Type>) {
    return static_cast<Type>(digest(value) == 0);
  } else if constexpr (requires { value.resize(1); }) {
    value.resize(value.size() + 1);
  } else if constexpr (requires { value.emplace(); }) {
    value.emplace();
  }
  return value;
}

/// Checks each member's default, and that a positional initialiser reaches it. As in a user's program, the
/// compiler warns here of a later member that has no default initialiser.
template <typename Struct, typename... Types> void check_struct(const Member<Struct, Types>&... members) {
  const vector<double> defaults = {digest(members.initial)...};
  const vector<double> others = {digest(changed(members.initial))...};
  const auto read = [&](const Struct& value) { return vector<double>{digest(value.*members.pointer)...}; };
  INFO(__PRETTY_FUNCTION__);
  CHECK(read(Struct{}) == defaults);
  for (size_t chosen = 0; chosen < defaults.size(); ++chosen) {
    vector<double> expected = defaults;
    expected[chosen] = others[chosen];
    size_t position = 0;
    const Struct positional{(position++ == chosen ? changed(members.initial) : members.initial)...};
    CHECK(read(positional) == expected);
  }
}

template <auto... Values> constexpr bool counts_from_zero() {
  int next = 0;
  return ((static_cast<int>(Values) == next++) && ...);
}

static_assert(counts_from_zero<Error::Kind::Internal, Error::Kind::Usage, Error::Kind::Input,
                               Error::Kind::Infeasible, Error::Kind::Resource>());
static_assert(counts_from_zero<DeviceKind::Auto, DeviceKind::Cpu, DeviceKind::Gpu, DeviceKind::Reference>());
static_assert(counts_from_zero<Precision::F32, Precision::F64>());
static_assert(counts_from_zero<Vector::State, Vector::Action, Vector::Observation, Vector::Intermediate,
                               Vector::NonFluent>());
static_assert(counts_from_zero<ValueKind::Bool, ValueKind::Int, ValueKind::Real, ValueKind::Object>());
static_assert(counts_from_zero<Mode::Offline, Mode::Online, Mode::Hindsight>());
static_assert(
    counts_from_zero<Optimizer::RmsProp, Optimizer::Adam, Optimizer::GradientDescent, Optimizer::Adagrad,
                     Optimizer::Adadelta, Optimizer::ProximalGradientDescent, Optimizer::ProximalAdagrad>());
static_assert(counts_from_zero<Objective::Kind::Mean, Objective::Kind::Cvar, Objective::Kind::MeanVariance,
                               Objective::Kind::Entropic>());
static_assert(counts_from_zero<PolicyKind::Plan, PolicyKind::Network>());
static_assert(counts_from_zero<Activation::Tanh, Activation::Relu, Activation::Elu>());
static_assert(counts_from_zero<Baseline::Noop, Baseline::Random>());

} // namespace

TEST_CASE("the released structs for options keep their members' names, types, order and defaults",
          "[release]") {
  check_struct(is<DeviceKind>(&Execution::device, DeviceKind::Auto),
               is<Precision>(&Execution::precision, Precision::F32), is<int>(&Execution::threads),
               is<uint64_t>(&Execution::seed), is<OnWarning>(&Execution::on_warning),
               is<vector<int>>(&Execution::gpus), is<int>(&Execution::gpu_count));
  check_struct(is<string>(&Source::name), is<string>(&Source::text));
  check_struct(is<string>(&LoadOptions::instance));
  check_struct(is<size_t>(&NonFluentValue::index), is<double>(&NonFluentValue::value));
  check_struct(is<Objective::Kind>(&Objective::kind, Objective::Kind::Mean),
               is<double>(&Objective::parameter));
  check_struct(is<optional<int64_t>>(&Budget::epochs), is<optional<double>>(&Budget::seconds));
  check_struct(is<int>(&Progress::step), is<int64_t>(&Progress::epochs), is<double>(&Progress::seconds),
               is<double>(&Progress::best_return), is<double>(&Progress::spent), is<int>(&Progress::episode));
  check_struct(is<vector<int>>(&NetworkOptions::hidden, {128, 64}),
               is<Activation>(&NetworkOptions::activation, Activation::Tanh),
               is<int>(&NetworkOptions::window), is<bool>(&NetworkOptions::tf32));
  check_struct(
      is<Execution>(&PlanOptions::execution), is<Mode>(&PlanOptions::mode, Mode::Offline),
      is<PolicyKind>(&PlanOptions::policy, PolicyKind::Plan), is<NetworkOptions>(&PlanOptions::network),
      is<std::shared_ptr<const Policy>>(&PlanOptions::start), is<int>(&PlanOptions::horizon),
      is<int>(&PlanOptions::look_ahead), is<bool>(&PlanOptions::receding),
      is<bool>(&PlanOptions::warm_start, true), is<Budget>(&PlanOptions::budget),
      is<std::function<Budget(int)>>(&PlanOptions::step_budget), is<int>(&PlanOptions::plans),
      is<int>(&PlanOptions::samples), is<int>(&PlanOptions::batch),
      is<optional<Optimizer>>(&PlanOptions::optimizer), is<optional<double>>(&PlanOptions::learning_rate),
      is<Objective>(&PlanOptions::objective), is<bool>(&PlanOptions::relax, true),
      is<bool>(&PlanOptions::ignore_invariants), is<OnProgress>(&PlanOptions::on_progress));
  check_struct(is<PlanOptions>(&ManyOptions::plan), is<EvaluationOptions>(&ManyOptions::evaluation),
               is<bool>(&ManyOptions::keep_policies), is<int>(&ManyOptions::workers),
               is<bool>(&ManyOptions::concurrent_results));
  check_struct(is<size_t>(&InstanceResult::index), is<optional<Model>>(&InstanceResult::model),
               is<optional<Error>>(&InstanceResult::error), is<Evaluation>(&InstanceResult::evaluation),
               is<PlanStatistics>(&InstanceResult::statistics), is<optional<Policy>>(&InstanceResult::policy),
               is<bool>(&InstanceResult::cancelled));
  CHECK(NetworkOptions{}.hidden == vector{128, 64});
}

TEST_CASE("the released structs for results keep their members' names, types, order and defaults",
          "[release]") {
  check_struct(is<double>(&Range::lower), is<double>(&Range::upper));
  check_struct(is<vector<double>>(&Step::state), is<vector<double>>(&Step::action), is<double>(&Step::reward),
               is<vector<double>>(&Step::intermediate), is<vector<double>>(&Step::observation),
               is<vector<Range>>(&Step::action_bounds));
  check_struct(is<vector<Step>>(&Trajectory::steps), is<vector<double>>(&Trajectory::final_state),
               is<double>(&Trajectory::discounted_return));
  check_struct(is<int>(&EvaluationOptions::episodes), is<int>(&EvaluationOptions::trajectories, 1),
               is<size_t>(&EvaluationOptions::trajectory_limit, 1'000'000),
               is<bool>(&EvaluationOptions::details));
  check_struct(is<double>(&Evaluation::mean), is<double>(&Evaluation::standard_error),
               is<int>(&Evaluation::episodes), is<int64_t>(&Evaluation::precondition_violations),
               is<int64_t>(&Evaluation::invariant_violations), is<vector<string>>(&Evaluation::broken),
               is<vector<Trajectory>>(&Evaluation::trajectories),
               is<vector<Range>>(&Evaluation::state_bounds));
  check_struct(is<double>(&Moments::mean), is<double>(&Moments::sd));
  check_struct(is<vector<Moments>>(&TransitionSample::next),
               is<vector<Moments>>(&TransitionSample::observation), is<Moments>(&TransitionSample::reward),
               is<double>(&TransitionSample::terminal), is<bool>(&TransitionSample::legal, true));
  check_struct(is<DeviceKind>(&DeviceShare::device, DeviceKind::Cpu), is<string>(&DeviceShare::name),
               is<optional<int>>(&DeviceShare::gpu), is<int>(&DeviceShare::rank),
               is<int>(&DeviceShare::plans), is<int>(&DeviceShare::samples), is<int>(&DeviceShare::episodes));
  check_struct(is<DeviceKind>(&PlanStatistics::device, DeviceKind::Cpu), is<int>(&PlanStatistics::plans),
               is<int>(&PlanStatistics::samples), is<int64_t>(&PlanStatistics::epochs),
               is<double>(&PlanStatistics::compile_seconds), is<double>(&PlanStatistics::optimize_seconds),
               is<double>(&PlanStatistics::evaluate_seconds), is<int64_t>(&PlanStatistics::rollout_steps),
               is<vector<DeviceShare>>(&PlanStatistics::shares));
  check_struct(is<string>(&ActionBounds::fluent), is<double>(&ActionBounds::lower),
               is<double>(&ActionBounds::upper), is<bool>(&ActionBounds::reads_state));
  check_struct(is<bool>(&Summary::stochastic), is<int64_t>(&Summary::terms),
               is<vector<ActionBounds>>(&Summary::bounds), is<vector<string>>(&Summary::approximations));
  check_struct(is<string>(&Component::name), is<bool>(&Component::usable), is<string>(&Component::detail),
               is<string>(&Component::advice));
}

TEST_CASE("the released structs for profiles keep their members' names, types, order and defaults",
          "[release]") {
  check_struct(is<PlanOptions>(&ProfileOptions::plan), is<double>(&ProfileOptions::sample_seconds, 0.3),
               is<bool>(&ProfileOptions::quick), is<bool>(&ProfileOptions::sweep, true),
               is<bool>(&ProfileOptions::listings));
  check_struct(is<double>(&Timing::median), is<double>(&Timing::p10), is<double>(&Timing::p90),
               is<int>(&Timing::repeats));
  check_struct(is<string>(&DeviceProfile::name), is<string>(&DeviceProfile::mapping),
               is<double>(&DeviceProfile::context_seconds), is<double>(&DeviceProfile::compile_seconds),
               is<double>(&DeviceProfile::first_run_seconds), is<bool>(&DeviceProfile::was_cached),
               is<Timing>(&DeviceProfile::epoch), is<int>(&DeviceProfile::epochs_per_launch, 1),
               is<double>(&DeviceProfile::rollout_steps_per_second));
  check_struct(is<int>(&GpuProfile::gpu), is<string>(&GpuProfile::name), is<Timing>(&GpuProfile::epoch),
               is<double>(&GpuProfile::rollout_steps_per_second), is<double>(&GpuProfile::share));
  check_struct(is<int>(&GpuPrediction::gpus), is<double>(&GpuPrediction::epoch_seconds));
  check_struct(is<string>(&KernelProfile::name), is<string>(&KernelProfile::per),
               is<optional<double>>(&KernelProfile::cpu_seconds),
               is<optional<double>>(&KernelProfile::gpu_seconds),
               is<DeviceKind>(&KernelProfile::placed, DeviceKind::Cpu), is<string>(&KernelProfile::reason));
  check_struct(is<string>(&TransferProfile::name), is<int64_t>(&TransferProfile::bytes),
               is<double>(&TransferProfile::seconds));
  check_struct(is<string>(&ScheduleProfile::name), is<double>(&ScheduleProfile::setup_seconds),
               is<double>(&ScheduleProfile::epoch_seconds), is<double>(&ScheduleProfile::round_seconds),
               is<double>(&ScheduleProfile::expected_seconds), is<bool>(&ScheduleProfile::chosen));
  check_struct(is<string>(&CostlyLine::file), is<int>(&CostlyLine::line), is<string>(&CostlyLine::text),
               is<double>(&CostlyLine::share));
  check_struct(is<int>(&SweepPoint::batch), is<optional<Timing>>(&SweepPoint::cpu),
               is<optional<Timing>>(&SweepPoint::gpu));
  check_struct(is<string>(&TraceEvent::name), is<DeviceKind>(&TraceEvent::device, DeviceKind::Cpu),
               is<double>(&TraceEvent::start), is<double>(&TraceEvent::seconds));
  check_struct(is<string>(&Listing::name), is<string>(&Listing::text));
  check_struct(is<PolicyKind>(&Profile::policy, PolicyKind::Plan), is<int>(&Profile::plans),
               is<int>(&Profile::samples), is<int>(&Profile::horizon),
               is<optional<DeviceProfile>>(&Profile::cpu), is<optional<DeviceProfile>>(&Profile::gpu),
               is<vector<GpuProfile>>(&Profile::gpus), is<vector<GpuPrediction>>(&Profile::predictions),
               is<vector<KernelProfile>>(&Profile::kernels), is<vector<TransferProfile>>(&Profile::transfers),
               is<vector<ScheduleProfile>>(&Profile::schedules), is<vector<CostlyLine>>(&Profile::lines),
               is<vector<SweepPoint>>(&Profile::sweep), is<optional<int>>(&Profile::gpu_wins_from),
               is<vector<string>>(&Profile::warnings), is<vector<TraceEvent>>(&Profile::trace),
               is<vector<Listing>>(&Profile::listings));
}

} // namespace gradplan::testing::released_structs
