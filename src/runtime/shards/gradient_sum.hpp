#pragma once

#include "runtime/backend.hpp"
#include "runtime/shards/link.hpp"

namespace gradplan {

namespace cuda {
class Communicator;
}

/// Sums an array over the first `members` shards: with NCCL if each has a GPU of its own, and otherwise
/// through the host. Every member makes one, and calls it, at the same point of its work.
class GradientSum {
public:
  GradientSum(Link& link, Backend backend, int members);
  GradientSum(const GradientSum&) = delete;
  GradientSum& operator=(const GradientSum&) = delete;
  ~GradientSum();

  /// In place, over `count` numbers of the back end's precision, after the work that the device has been
  /// given. Work that is given next sees the sums.
  void add_up(Buffer& buffer, std::size_t count);
  /// Of numbers on the host.
  void add_up(std::span<double> values) { link_.sum(values, members_); }

  [[nodiscard]] bool uses_nccl() const { return nccl_ != nullptr; }
  /// Why distinct GPUs could not use NCCL, if they could not. Only the leader knows.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

private:
  [[nodiscard]] std::string agree_on_nccl();
  /// Waits for all members, and says whether any passed true.
  bool any(bool holds);

  Link& link_;
  Backend backend_;
  int members_;
  std::unique_ptr<cuda::Communicator> nccl_;
  std::string trouble_;
  std::vector<double> staging_;
};

} // namespace gradplan
