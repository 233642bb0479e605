#include "planner/pack/instances.hpp"

#include "planner/evaluation.hpp"
#include "planner/pack/crew.hpp"

#include <algorithm>
#include <mutex>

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
  } catch (const std::exception& error) {
    return Error(Error::Kind::Internal, error.what());
  }
}

class Solver {
public:
  Solver(const Instances& instances, const ManyOptions& options, std::atomic<bool>& cancelled,
         const OpenBackend& open)
      : instances_(instances), options_(options), cancelled_(cancelled), open_(open) {}

  void run() {
    const int episodes = options_.plan.mode == Mode::Offline ? 1 : std::max(options_.evaluation.episodes, 1);
    // Whichever there are more of are packed: instances, or the episodes of each.
    const Site site =
        instances_.count > static_cast<std::size_t>(episodes)
            ? choose_site({[this] { return sample(); }, instances_.count, episodes}, options_.plan, open_)
            : Site();
    if (site.backends.empty()) {
      solve_in_turn();
    } else {
      run_members(site, instances_.count, !trains_network(options_.plan),
                  [this](std::size_t index, Seat& seat) {
                    solve_packed(index, seat);
                    return !cancelled_;
                  });
    }
  }

private:
  InstanceResult load(std::size_t index) {
    if (index < sampled_.size()) {
      return std::move(sampled_[index]);
    }
    InstanceResult result;
    result.index = index;
    result.error = failure_of([&] { result.model = instances_.load(index); });
    return result;
  }

  std::optional<Model> sample() {
    constexpr std::size_t kMostTried = 64;
    while (sampled_.size() < std::min(instances_.count, kMostTried) && !cancelled_) {
      sampled_.push_back(load(sampled_.size()));
      if (sampled_.back().model) {
        return sampled_.back().model;
      }
    }
    return std::nullopt;
  }

  void solve(InstanceResult& result, PlanOptions options, const OpenBackend& open, Episodes episodes) {
    result.warnings.clear();
    options.on_progress = nullptr;
    options.execution.on_warning = [&](const std::string& message) { result.warnings.push_back(message); };
    if (options.step_budget) {
      options.step_budget = [this](int step) {
        const std::lock_guard lock(mutex_);
        return options_.plan.step_budget(step);
      };
    }
    result.error = failure_of([&] {
      const std::unique_ptr<Agent> agent = make_agent(*result.model, options, cancelled_, open);
      Examiner examiner(cancelled_, open, episodes);
      result.evaluation = examiner.evaluate(*result.model, *agent, options_.evaluation);
      result.statistics = examiner.added_to(agent->statistics());
      if (options_.keep_policies) {
        result.policy = make_policy(*result.model, agent->policy());
      }
    });
    result.cancelled = cancelled_;
  }

  void solve_in_turn() {
    if (named_device(options_.plan.execution) == DeviceKind::Gpu && instances_.count > 0) {
      open_(DeviceKind::Gpu, options_.plan.execution); // Its absence is no instance's fault.
    }
    for (std::size_t index = 0; index < instances_.count && !cancelled_; ++index) {
      InstanceResult result = load(index);
      if (result.model) {
        solve(result, options_.plan, open_, Episodes::Packed);
      }
      deliver(std::move(result));
    }
  }

  void solve_packed(std::size_t index, Seat& seat) {
    if (cancelled_) {
      return;
    }
    InstanceResult result = load(index);
    if (result.model) {
      seat.admit(likely_bytes(*result.model, options_.plan));
      if (cancelled_) {
        return;
      }
      solve(result, seat.localize(options_.plan), seat.opener(), Episodes::InTurn);
      if (result.error && result.error->kind() == Error::Kind::Resource && !cancelled_) {
        // The others may have taken its memory, and under `Auto` another device may serve.
        seat.admit(kInfinity);
        solve(result, options_.plan, open_, Episodes::Packed);
      }
      seat.leave();
    }
    deliver(std::move(result));
  }

  void deliver(InstanceResult result) {
    const std::lock_guard lock(mutex_);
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
  /// The first ones, up to one that could be loaded.
  std::vector<InstanceResult> sampled_;
  /// Held while the user's callbacks run.
  std::mutex mutex_;
  bool refused_ = false;
};

} // namespace

void solve_instances(const Instances& instances, const ManyOptions& options, std::atomic<bool>& cancelled,
                     const OpenBackend& open) {
  Solver(instances, options, cancelled, open).run();
}

} // namespace gradplan
