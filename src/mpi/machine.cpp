#include "mpi/machine.hpp"

#include "core/resources.hpp"
#include "runtime/backend.hpp"

#include <gradplan/error.hpp>

#include <mpi.h>
#include <sched.h>

#include <algorithm>

namespace gradplan::mpi {

Machine::Machine() {
  MPI_Comm local_ranks{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local_ranks);
  MPI_Comm_rank(local_ranks, &rank_);
  MPI_Comm_size(local_ranks, &ranks_);
  // The launcher may have bound each rank to a core, some to a socket, or none to anything.
  cpu_set_t own{};
  const bool is_known = sched_getaffinity(0, sizeof own, &own) == 0;
  std::vector<cpu_set_t> all(ranks_);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, local_ranks);
  MPI_Comm_free(&local_ranks);
  const auto sharers = std::ranges::count_if(all, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return !is_known || CPU_COUNT(&other) > 0;
  });
  cores_ = std::max(usable_cores() / static_cast<int>(sharers), 1);
}

int Machine::threads(const Execution& execution) const {
  return execution.threads > 0 ? execution.threads : cores_;
}

int Machine::gpu(const Execution& execution) const {
  const std::vector<int> named = named_gpus(execution);
  if (std::ssize(named) > ranks_) {
    throw Error(Error::Kind::Usage, std::to_string(named.size()) + " GPUs are asked for on a machine with " +
                                        std::to_string(ranks_) + " of the ranks; start a rank for each GPU");
  }
  return named.empty() ? rank_ % std::max(count_gpus(), 1) : named[rank_ % named.size()];
}

} // namespace gradplan::mpi
