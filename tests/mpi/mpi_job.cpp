#include "mpi/mpi_job.hpp"

#include "support/paths.hpp"

#include <catch2/catch.hpp>

#include <csignal>
#include <thread>

namespace gradplan::testing {
namespace {

constexpr std::chrono::seconds kPatience{120};

Words command(int ranks, const Words& arguments, const std::string& prelude,
              const std::filesystem::path& folder) {
  Words words{find_program("mpirun").value(), "--allow-run-as-root", "--oversubscribe"};
  words.insert(words.end(), {"--timeout", std::to_string(kPatience.count()), "-n", std::to_string(ranks)});
  // Shared memory and no ssh, in words that both Open MPI 4 and 5 know.
  for (const auto& [name, value] : {std::pair{"plm_rsh_agent", "false"},
                                    {"pml", "ob1"},
                                    {"btl", "self,vader"},
                                    {"btl_vader_single_copy_mechanism", "none"}}) {
    words.insert(words.end(), {"--mca", name, value});
  }
  // Each rank leaves its process id in the folder, which is the script's `$0`.
  const std::string script =
      R"(rank=$OMPI_COMM_WORLD_RANK; echo $$ > "$0/$rank"; )" + prelude + R"(; exec "$@")";
  words.insert(words.end(), {"/bin/sh", "-c", script, folder, build_file("gradplan-mpi")});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Redirection streams_in(const std::filesystem::path& folder, const std::string& input) {
  write_bytes(folder / "input", input);
  return {folder / "input", folder / "output", folder / "errors"};
}

} // namespace

std::string why_no_mpi() {
  if (!std::filesystem::exists(build_file("gradplan-mpi"))) {
    return "gradplan-mpi was not built";
  }
  return find_program("mpirun") ? "" : "there is no mpirun";
}

MpiJob::MpiJob(int ranks, const Words& arguments, const std::string& prelude, const std::string& input)
    : streams_(streams_in(folder_.path(), input)),
      process_(command(ranks, arguments, prelude, folder_.path()), streams_) {}

void MpiJob::signal_after(const std::string& text, int rank, int signal) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (read_bytes(streams_.errors).value_or("").find(text) == std::string::npos) {
    if (std::chrono::steady_clock::now() > deadline) {
      FAIL("the job never wrote '" << text << "'");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  kill(std::stoi(read_bytes(folder_.path() / std::to_string(rank)).value()), signal);
}

Outcome MpiJob::finish() {
  const int status = process_.wait();
  return {status, read_bytes(streams_.output).value(), read_bytes(streams_.errors).value()};
}

} // namespace gradplan::testing
