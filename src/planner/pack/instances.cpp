#include "planner/pack/instances.hpp"

#include "planner/pack/episode_scorer.hpp"
#include "planner/pack/worker_pool.hpp"

#include <algorithm>
#include <mutex>
#include <system_error>

namespace gradplan {
namespace {

/// What the work throws.
template <class Work> std::optional<Error> failure_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Error::Kind::Resource, "out of memory");
  } catch (const std::system_error& error) {
    return Error(Error::Kind::Resource, error.what());
  } catch (const std::exception& error) {
    return Error(Error::Kind::Internal, error.what());
  }
}

class InstanceSolver {
public:
  InstanceSolver(const Instances& instances, const ManyOptions& options, std::atomic<bool>& cancelled,
                 const OpenBackend& open)
      : instances_(instances), options_(options), cancelled_(cancelled), open_(open) {}

  void run() {
    const int episodes = options_.plan.mode == Mode::Offline ? 1 : std::max(options_.evaluation.episodes, 1);
    const PackJob job{[this] { return sample(); }, instances_.count, episodes, options_.workers};
    // Whichever there are more of are packed: instances, or the episodes of each.
    const DeviceSet devices = job.members > static_cast<std::size_t>(episodes)
                                  ? choose_devices(job, options_.plan, open_)
                                  : DeviceSet();
    if (devices.backends.empty()) {
      solve_in_turn();
    } else {
      run_members(devices, job.members, !trains_network(options_.plan),
                  [this](std::size_t index, Slot& slot) {
                    solve_packed(index, slot);
                    return !cancelled_;
                  });
    }
  }

private:
  struct Member {
    InstanceResult result;
    PlanOptions options;
  };

  /// Calls the instance's own callback, or else the one that all share, while no other runs.
  template <class Callback> Callback in_turn(Callback own, const Callback& shared) {
    if (!own && !shared) {
      return nullptr;
    }
    return [this, own = std::make_shared<Callback>(std::move(own)), &shared](auto&& argument) {
      const std::lock_guard lock(mutex_);
      return (*own ? *own : shared)(std::forward<decltype(argument)>(argument));
    };
  }

  Member load(std::size_t index) {
    if (index < sampled_.size()) {
      return std::move(sampled_[index]);
    }
    Member member{{}, unchanging_};
    member.result.index = index;
    member.result.error = failure_of([&] {
      Instance instance = instances_.load(index);
      const PlanOptions& shared = options_.plan;
      PlanOptions& own = member.options;
      own.execution.seed = instance.seed.value_or(shared.execution.seed);
      own.execution.on_warning = in_turn(std::move(instance.on_warning), shared.execution.on_warning);
      own.on_progress = in_turn(std::move(instance.on_progress), shared.on_progress);
      own.on_checkpoint =
          instance.on_checkpoint ? std::move(instance.on_checkpoint) : in_turn({}, shared.on_checkpoint);
      own.step_budget = in_turn({}, shared.step_budget);
      member.result.model = std::move(instance.model);
    });
    return member;
  }

  std::optional<Model> sample() {
    constexpr std::size_t kMostTried = 64;
    while (sampled_.size() < std::min(instances_.count, kMostTried) && !cancelled_) {
      sampled_.push_back(load(sampled_.size()));
      if (sampled_.back().result.model) {
        return sampled_.back().result.model;
      }
    }
    return std::nullopt;
  }

  void solve(const Model& model, const PlanOptions& options, const PlannerContext& context, Episodes episodes,
             InstanceResult& result) {
    result.error = failure_of([&] {
      const std::unique_ptr<Agent> agent = make_agent(model, options, context);
      EpisodeScorer scorer(context, episodes);
      Evaluation evaluation = scorer.evaluate(model, *agent, options_.evaluation);
      if (options_.keep_policies) {
        result.policy = make_policy(model, agent->policy());
      }
      result.evaluation = std::move(evaluation);
      result.statistics = scorer.added_to(agent->statistics());
      result.cancelled = cancelled_;
    });
  }

  void solve_in_turn() {
    if (named_device(options_.plan.execution) == DeviceKind::Gpu && instances_.count > 0) {
      open_(DeviceKind::Gpu, options_.plan.execution); // Its absence is no instance's fault.
    }
    for (std::size_t index = 0; index < instances_.count && !cancelled_; ++index) {
      auto [result, options] = load(index);
      if (result.model) {
        solve(*result.model, options, {cancelled_, open_}, Episodes::Packed, result);
      }
      deliver(std::move(result));
    }
  }

  void solve_packed(std::size_t index, Slot& slot) {
    if (cancelled_) {
      return;
    }
    auto [result, options] = load(index);
    if (const std::optional<Model> model = result.model) {
      slot.admit(likely_bytes(*model, options));
      if (cancelled_) {
        return;
      }
      solve(*model, slot.localize(options), slot.context({cancelled_}, options.execution), Episodes::InTurn,
            result);
      if (result.error && result.error->kind() == Error::Kind::Resource && !cancelled_) {
        // The others may have taken its memory, and under `Auto` another device may serve.
        slot.admit(kInfinity);
        solve(*model, options, {cancelled_, open_}, Episodes::Packed, result);
      }
      slot.leave();
    }
    deliver(std::move(result));
  }

  void deliver(InstanceResult result) {
    const auto lock = options_.concurrent_results ? std::unique_lock<std::mutex>() : std::unique_lock(mutex_);
    if (refused_) {
      return;
    }
    try {
      instances_.on_result(std::move(result));
    } catch (...) {
      refused_ = cancelled_ = true;
      throw;
    }
  }

  const Instances& instances_;
  const ManyOptions& options_;
  std::atomic<bool>& cancelled_;
  const OpenBackend& open_;
  /// Copied for each member, while a callback may be changing its own state.
  const PlanOptions unchanging_ = options_.plan;
  /// The first ones, up to one that could be loaded.
  std::vector<Member> sampled_;
  /// Held while the user's callbacks run.
  std::mutex mutex_;
  std::atomic<bool> refused_ = false;
};

} // namespace

void solve_instances(const Instances& instances, const ManyOptions& options, std::atomic<bool>& cancelled,
                     const OpenBackend& open) {
  InstanceSolver(instances, options, cancelled, open).run();
}

} // namespace gradplan
