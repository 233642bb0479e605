# gradplan-mpi, which is built where MPI is found.
