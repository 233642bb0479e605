#include "engine/round/round_kernel.hpp"

#include "compiler/emit/kernel_source.hpp"
#include "core/trace_range.hpp"
#include "kernel/round_moves.hpp"
#include "kernel/round_networks.hpp"
#include "kernel/round_scores.hpp"
#include "kernel/round_selection.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {
namespace {

constexpr int kRoundBlockThreads = 128;

struct OneWorker {
  static constexpr int kCount = 1;

  static int index() { return 0; }
  static void sync() {}
  static double sum(double value) { return value; }
  static double most(double value) { return value; }
  template <class Test> static int find(int count, const Test& test) {
    int first = 0;
    while (first < count && !test(first)) {
      ++first;
    }
    return first;
  }
};

template <class Number> void rank_on_host(const kernel::RankArguments& arguments) {
  const std::span<int> plans(arguments.ranking.plans, arguments.ranking.count);
  std::iota(plans.begin(), plans.end(), 0);
  std::ranges::sort(
      plans, [&](int a, int b) { return kernel::is_ahead(arguments.tried[a], a, arguments.tried[b], b); });
  for (int place = 0; place < arguments.ranking.count; ++place) {
    kernel::set_place(arguments, plans[place], place);
  }
  kernel::survey<Number, OneWorker>(arguments);
}

template <class Number> void run_on_host(const kernel::RoundArguments& arguments) {
  using enum kernel::RoundStep;
  if (arguments.step == Copy) {
    for (int row = 0; row < arguments.copy.rows; ++row) {
      kernel::copy_plan<Number>(arguments.copy, row, 0, arguments.copy.width);
    }
  } else if (arguments.step == Edit) {
    for (int row = 0; row < arguments.edit.plans; ++row) {
      kernel::edit_plan<Number>(arguments.edit, row, 0, arguments.edit.parameters.step_slots);
    }
  } else if (arguments.step == Age) {
    for (int row = 0; row < arguments.age.plans; ++row) {
      kernel::age_plan<Number>(arguments.age, row);
    }
  } else if (arguments.step == Score) {
    for (int row = 0; row < arguments.score.members; ++row) {
      kernel::score_member<Number, OneWorker>(arguments.score, row);
    }
  } else if (arguments.step == CopyNetwork) {
    kernel::copy_network<Number>(arguments.copy_network, 0, 1);
  } else if (arguments.step == Normalise) {
    for (int row = 0; row < arguments.normalise.rows; ++row) {
      kernel::normalise_network<Number, OneWorker>(arguments.normalise, arguments.normalise.first_row + row);
    }
  } else if (arguments.step == Rank) {
    rank_on_host<Number>(arguments.rank);
  } else if (arguments.step == Select) {
    for (int row = 0; row < arguments.select.plans; ++row) {
      kernel::Selector<Number>(arguments.select, row).run();
    }
  } else {
    for (int row = 0; row < arguments.move.chains; ++row) {
      kernel::Chain<Number, OneWorker> chain(arguments.move, row);
      arguments.step == Propose ? chain.propose() : chain.settle();
    }
  }
}

std::int64_t slot_threads(int rows, int width, int lanes) {
  return std::int64_t{(rows + lanes - 1) / lanes} * lanes * width;
}

} // namespace

RoundKernel::RoundKernel(Backend backend, bool wanted)
    : backend_(std::move(backend)),
      on_gpu_(wanted && backend_.kind == DeviceKind::Gpu && !backend_.device->is_packed()) {}

bool RoundKernel::must_compile() const {
  return on_gpu_ && !kernel_ && !backend_.device->holds(round_kernel_source(backend_.f64));
}

void RoundKernel::load() {
  if (on_gpu_ && !kernel_) {
    kernel_ = backend_.device->share(round_kernel_source(backend_.f64));
  }
}

kernel::PlanArray RoundKernel::reads(const TiledArray& plans, int step_slots) const {
  return {const_cast<void*>(on_gpu_ ? plans.input() : plans.seen_on_host()), plans.slots(), plans.lanes(),
          step_slots};
}

kernel::PlanArray RoundKernel::writes(TiledArray& plans, int step_slots) const {
  return {on_gpu_ ? plans.output() : plans.on_host(), plans.slots(), plans.lanes(), step_slots};
}

void RoundKernel::run(const kernel::RoundArguments& arguments, std::int64_t threads) {
  const TraceRange range("round kernel");
  if (!on_gpu_) {
    backend_.f64 ? run_on_host<double>(arguments) : run_on_host<float>(arguments);
    return;
  }
  load();
  kernel_->enqueue(
      {static_cast<int>((threads + kRoundBlockThreads - 1) / kRoundBlockThreads), kRoundBlockThreads},
      &arguments);
}

void RoundKernel::copy(const kernel::CopyArguments& arguments) {
  run({.step = kernel::RoundStep::Copy, .copy = arguments},
      slot_threads(arguments.rows, arguments.width, arguments.to.lanes));
}

void RoundKernel::edit(const kernel::EditArguments& arguments) {
  run({.step = kernel::RoundStep::Edit, .edit = arguments},
      slot_threads(arguments.plans, arguments.parameters.step_slots, arguments.parameters.lanes));
}

void RoundKernel::age(const kernel::AgeArguments& arguments) {
  run({.step = kernel::RoundStep::Age, .age = arguments}, arguments.plans);
}

void RoundKernel::rank(const kernel::RankArguments& arguments) {
  run({.step = kernel::RoundStep::Rank, .rank = arguments},
      (arguments.ranking.count + 1) * std::int64_t{kWarp});
}

void RoundKernel::select(const kernel::SelectArguments& arguments) {
  run({.step = kernel::RoundStep::Select, .select = arguments}, arguments.plans);
}

void RoundKernel::score(const kernel::ScoreArguments& arguments) {
  run({.step = kernel::RoundStep::Score, .score = arguments}, arguments.members * std::int64_t{kWarp});
}

void RoundKernel::propose(const kernel::MoveArguments& arguments) {
  run({.step = kernel::RoundStep::Propose, .move = arguments}, arguments.chains * std::int64_t{kWarp});
}

void RoundKernel::settle(const kernel::MoveArguments& arguments) {
  run({.step = kernel::RoundStep::Settle, .move = arguments}, arguments.chains * std::int64_t{kWarp});
}

void RoundKernel::copy_network(const kernel::NetworkCopyArguments& arguments) {
  run({.step = kernel::RoundStep::CopyNetwork, .copy_network = arguments}, arguments.parts[0].to.slots);
}

void RoundKernel::normalise(const kernel::NormaliseArguments& arguments) {
  run({.step = kernel::RoundStep::Normalise, .normalise = arguments}, arguments.rows * std::int64_t{kWarp});
}

} // namespace gradplan
