#include "commands.hpp"
#include "output.hpp"
#include "profile_report.hpp"

#include <gradplan/error.hpp>

#include <cerrno>
#include <fstream>

namespace gradplan::cli {
namespace {

void check_written(const std::ofstream& stream, const std::filesystem::path& file) {
  if (!stream) {
    throw Error(Error::Kind::Resource,
                "cannot write '" + file.string() + "': " + std::generic_category().message(errno));
  }
}

void save_trace(const Profile& result, const std::filesystem::path& file) {
  std::ofstream stream(file);
  JsonWriter json([&](std::string_view text) { stream << text; });
  write_trace(json, result);
  stream.close();
  check_written(stream, file);
}

} // namespace

void run_profile(const Job& job) {
  const std::filesystem::path& trace_file = job.options.trace_file;
  if (!trace_file.empty()) {
    // Before the wait, and without harm to an earlier trace.
    check_written(std::ofstream(trace_file, std::ios::app), trace_file);
  }
  ProfileOptions options = job.options.profile;
  options.plan = job.options.plan;
  const Profile result = profile(job.model, options);
  if (job.options.json) {
    JsonWriter json;
    write_profile(json, job.model, result);
  } else {
    print(printable(describe_profile(job.model, result)));
  }
  for (const std::string& warning : result.warnings) {
    log_message("warning: " + warning);
  }
  if (!trace_file.empty()) {
    save_trace(result, trace_file);
  }
}

} // namespace gradplan::cli
