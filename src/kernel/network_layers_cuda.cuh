#pragma once

// Included by network_layers.hpp; see network_layers_host.hpp for what each class and function does.

#include "kernel/network_products_cuda.cuh"

namespace gradplan::kernel {

GRADPLAN_INLINE Real get_column(const Scalar* first, int stride, int /*rows*/) {
  return first[own_lane() * stride];
}

GRADPLAN_INLINE void put_column(Scalar* first, int stride, int /*rows*/, Real value) {
  first[own_lane() * stride] = value;
}

template <class Work> GRADPLAN_INLINE void for_own_packs(Team team, long long count, Work work) {
  for (long long at = 1LL * team.index * kBlockThreads + threadIdx.x; at < count;
       at += team.count * kBlockThreads) {
    work(at);
  }
}

template <class Work> GRADPLAN_INLINE void for_each_in_team(int count, Work work) {
#pragma unroll 4
  for (int first = 0; first < count; first += kBlockThreads) {
    if (first + kBlockThreads <= count || first + threadIdx.x < count) {
      work(first + threadIdx.x);
    }
  }
}

GRADPLAN_INLINE void copy_scalars(const Scalar* from, Scalar* to, int count) {
  for_each_in_team(count / 4, [&](int at) { quad(to + 4 * at) = quad(from + 4 * at); });
}

/// The layers in the order in which they run, from number `Step` on.
template <bool Back, int Step = 0, bool = (Step < kLayout.layer_count)> struct Layers {
  using Pass = LayerPass<Back ? kLayout.layer_count - 1 - Step : Step, Back>;
  using Rest = Layers<Back, Step + 1>;
  static constexpr int kHeld = HeldProduct<Pass>::kHeld + Rest::kHeld;
  static constexpr bool kCanHold = HeldProduct<Pass>::kCoversColumns && Rest::kCanHold;

  struct Held {
    HeldProduct<Pass> product;
    typename Rest::Held rest;

    GRADPLAN_INLINE Held(const Scalar* weights, Scalar* room) : rest(weights, room) { product.load(weights); }

    GRADPLAN_INLINE void run(const Scalar* signals, Scalar* rows) const {
      product.run(signals, rows);
      sync_team();
      rest.run(signals, rows);
    }
  };

  /// What follows a copy to `room` must synchronise before it runs the layers.
  struct Tiled {
    const Scalar* near;
    typename Rest::Tiled rest;

    GRADPLAN_INLINE Tiled(const Scalar* weights, Scalar* room)
        : near(GRADPLAN_STEPWISE ? weights : room), rest(weights, room) {
      for_each_in_team(GRADPLAN_STEPWISE ? 0 : Pass::kDepth * Pass::kColumns / 4, [&](int at) {
        // Neighbouring threads read neighbouring weights.
        const int k = Back ? at % Pass::kDepth : at / (Pass::kColumns / 4);
        const int column = 4 * (Back ? at / Pass::kDepth : at % (Pass::kColumns / 4));
        quad(room + Pass::kWeights + k * Pass::kColumns + column) = Pass::weights_at(weights, k, column);
      });
    }

    GRADPLAN_INLINE void run(const Scalar* signals, Scalar* rows) const {
      multiply_tiled<Pass>(near, signals, rows);
      sync_team();
      rest.run(signals, rows);
    }
  };
};

template <bool Back, int Step> struct Layers<Back, Step, false> {
  static constexpr int kHeld = 0;
  static constexpr bool kCanHold = true;

  struct Held {
    GRADPLAN_INLINE Held(const Scalar* /*weights*/, Scalar* /*room*/) {}
    GRADPLAN_INLINE void run(const Scalar* /*signals*/, Scalar* /*rows*/) const {}
  };
  using Tiled = Held;
};

/// With more rows, loading the weights costs little. They may take half of a multiprocessor's registers.
constexpr int kMostHeldLanes = 4;
constexpr int kMostHeldRegisters = 32768;

template <class All, bool = (kLanes <= kMostHeldLanes && All::kCanHold &&
                             All::kHeld * sizeof(Quad) / 4 * kBlockThreads <= kMostHeldRegisters)>
struct Fastest : All::Held {
  using All::Held::Held;
};

template <class All> struct Fastest<All, false> : All::Tiled {
  using All::Tiled::Tiled;
};

struct ForwardLayers {
  Fastest<Layers<false>> layers;

  GRADPLAN_INLINE ForwardLayers(const Scalar* weights, Scalar* room) : layers(weights, room) {}

  GRADPLAN_INLINE void run(const NetworkLayout& /*layout*/, int /*rows*/, Scalar* signals) const {
    layers.run(nullptr, signals);
  }
};

struct BackwardLayers {
  Fastest<Layers<true>> layers;

  GRADPLAN_INLINE BackwardLayers(const NetworkLayout& /*layout*/, const Scalar* weights, Scalar* room,
                                 bool /*first*/)
      : layers(weights, room) {}

  GRADPLAN_INLINE void run(const NetworkLayout& /*layout*/, int /*rows*/, const Scalar* signals,
                           Scalar* errors) const {
    layers.run(signals, errors);
  }
};

} // namespace gradplan::kernel
