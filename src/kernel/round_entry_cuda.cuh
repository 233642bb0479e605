#pragma once

// The round kernel on a GPU. Plans are copied and edited by a thread for each slot of a step, and selected
// by a thread each; a chain, a score, a plan's place in the ranking or a network's inputs have a warp.

#include "kernel/round_moves.hpp"
#include "kernel/round_networks.hpp"
#include "kernel/round_scores.hpp"
#include "kernel/round_selection.hpp"

namespace gradplan::kernel {

using Number = GRADPLAN_NUMBER;

struct Warp {
  static constexpr int kCount = 32;
  static constexpr unsigned kAll = 0xFFFFFFFFU;

  static int index() { return threadIdx.x % kCount; }
  static void sync() { __syncwarp(); }

  /// The first number below `count` that passes the test, or else `count`.
  template <class Test> static int find(int count, const Test& test) {
    for (int first = 0; first < count; first += kCount) {
      if (const unsigned found = __ballot_sync(kAll, first + index() < count && test(first + index()))) {
        return first + __ffs(found) - 1;
      }
    }
    return count;
  }

  static double sum(double value) {
    for (int distance = kCount / 2; distance > 0; distance /= 2) {
      value += __shfl_xor_sync(kAll, value, distance);
    }
    return value;
  }

  static double most(double value) {
    for (int distance = kCount / 2; distance > 0; distance /= 2) {
      value = fmax(value, __shfl_xor_sync(kAll, value, distance));
    }
    return value;
  }
};

/// Counts the plans that are ahead. That is quadratic, but takes one launch where a sort would take several.
inline void rank_plan(const RankArguments& arguments, int plan) {
  const Score own = arguments.tried[plan];
  int ahead = 0;
#pragma unroll 4
  for (int other = Warp::index(); other < arguments.ranking.count; other += Warp::kCount) {
    const Score rival = arguments.tried[other];
    ahead += is_ahead(rival, other, own, plan) ? 1 : 0;
  }
  const int place = static_cast<int>(Warp::sum(ahead));
  if (Warp::index() == 0) {
    set_place(arguments, plan, place);
  }
}

/// Calls `work(row, slot)` for this thread, so that neighbouring threads reach neighbouring addresses.
template <class Work> void at_own_slot(long long thread, int rows, int width, int lanes, const Work& work) {
  const long long row = thread / lanes / width * lanes + thread % lanes;
  if (row < rows) {
    work(static_cast<int>(row), static_cast<int>(thread / lanes % width));
  }
}

extern "C" __global__ void gradplan_kernel(const RoundArguments arguments) {
  const long long thread = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  const int warp = static_cast<int>(thread / Warp::kCount);
  if (arguments.step == RoundStep::Copy) {
    const CopyArguments& copy = arguments.copy;
    at_own_slot(thread, copy.rows, copy.width, copy.to.lanes,
                [&](int row, int slot) { copy_plan<Number>(copy, row, slot, slot + 1); });
  } else if (arguments.step == RoundStep::Edit) {
    const EditArguments& edit = arguments.edit;
    at_own_slot(thread, edit.plans, edit.parameters.step_slots, edit.parameters.lanes,
                [&](int row, int slot) { edit_plan<Number>(edit, row, slot, slot + 1); });
  } else if (arguments.step == RoundStep::Score) {
    if (warp < arguments.score.members) {
      const ScoreArguments score = arguments.score;
      score_member<Number, Warp>(score, warp);
    }
  } else if (arguments.step == RoundStep::CopyNetwork) {
    copy_network<Number>(arguments.copy_network, thread, 1LL * gridDim.x * blockDim.x);
  } else if (arguments.step == RoundStep::Normalise) {
    if (warp < arguments.normalise.rows) {
      normalise_network<Number, Warp>(arguments.normalise, arguments.normalise.first_row + warp);
    }
  } else if (arguments.step == RoundStep::Age) {
    if (thread < arguments.age.plans) {
      age_plan<Number>(arguments.age, static_cast<int>(thread));
    }
  } else if (arguments.step == RoundStep::Rank) {
    if (warp == 0) {
      survey<Number, Warp>(arguments.rank);
    } else if (warp <= arguments.rank.ranking.count) {
      rank_plan(arguments.rank, warp - 1);
    }
  } else if (arguments.step == RoundStep::Select) {
    if (thread < arguments.select.plans) {
      const SelectArguments select = arguments.select;
      Selector<Number>(select, static_cast<int>(thread)).run();
    }
  } else if (warp < arguments.move.chains) {
    Chain<Number, Warp> chain(arguments.move, warp);
    arguments.step == RoundStep::Propose ? chain.propose() : chain.settle();
  }
}

} // namespace gradplan::kernel
