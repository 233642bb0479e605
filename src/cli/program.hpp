#pragma once

#include "exit_status.hpp"

#include <gradplan/execution.hpp>

#include <string>
#include <vector>

namespace gradplan::cli {

class Peers;

/// The other processes, under MPI.
struct Cluster {
  Ranks* ranks = nullptr;
  Peers* peers = nullptr;
};

/// Does what the words after the program's name ask, reports any error, and returns the exit status.
int run_program(std::vector<std::string> words, const Cluster& cluster = {});

/// For `main` to return. If a GPU is still starting, it ends the process instead: static destructors would
/// pull CUDA's libraries from under that thread.
int end_program(int status);

/// Writes an error to stderr, and returns its exit status.
ExitStatus report_failure(const std::exception_ptr& failure, const std::string& prefix = "");

} // namespace gradplan::cli
