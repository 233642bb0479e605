#pragma once

#include "engine/shards/link.hpp"
#include "runtime/nccl_group.hpp"
#include "runtime/tiled_array.hpp"

namespace gradplan {

/// Sums an array over the first so many shards: with NCCL if each has a GPU of its own and NCCL starts, and
/// otherwise through the host. Every rank makes one, and calls it, at the same point of its work.
class GradientSum {
public:
  GradientSum(Link& link, Backend backend, int ranks);
  GradientSum(const GradientSum&) = delete;
  GradientSum& operator=(const GradientSum&) = delete;
  ~GradientSum();

  /// In place, over the first rows of an array with one lane, after the work that the device has been given.
  /// Work that is given next sees the sums.
  void add_up(TiledArray& array, int rows);

  [[nodiscard]] bool uses_nccl() const { return nccl_ != nullptr; }
  /// Why distinct GPUs could not use NCCL, if they could not. Only the leader knows.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

private:
  [[nodiscard]] std::string agree_on_nccl();
  void join_nccl(const std::string& id);
  void abort_nccl() noexcept;
  /// Gives the leader the first reason that any rank has.
  void gather_trouble();
  template <class Number> void add_up_on_host(TiledArray& array, int rows);
  /// Waits for all ranks, and says whether any passed true.
  bool any(bool holds);

  Link& link_;
  Backend backend_;
  int ranks_;
  std::unique_ptr<NcclGroup> nccl_;
  std::string trouble_;
};

} // namespace gradplan
