#include "cli/program.hpp"
#include "mpi/world.hpp"

#include <cstdlib>

int main(int argc, char** argv) {
  // Otherwise a rank spins in an all-reduce, and takes CPU time from the rank that it waits for.
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  // mpirun gives each rank a pseudo-terminal, even if its own output goes to a file.
  setenv("NO_COLOR", "1", 1);
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  const int status = gradplan::mpi::World().run({argv + 1, argv + argc}, provided);
  MPI_Finalize();
  return gradplan::cli::end_program(status);
}
