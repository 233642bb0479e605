#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "io/output.hpp"
#include "io/output_file.hpp"
#include "report/profile_report.hpp"

namespace gradplan::cli {

void run_profile(const Job& job) {
  ProfileOptions options = job.options.profile;
  options.plan = job.options.plan;
  const Profile result = profile(job.model, options);
  DeferredErrors errors;
  if (!job.options.trace_file.empty()) {
    errors.attempt([&] { write_atomically(job.options.trace_file, trace_json(result)); });
  }
  if (!job.options.report_file.empty()) {
    errors.attempt([&] { write_atomically(job.options.report_file, profile_page(job.model, result)); });
  }
  errors.attempt([&] {
    print(job.options.json ? profile_json(job.model, result) : printable(profile_text(job.model, result)));
  });
  for (const std::string& warning : result.warnings) {
    log_message("warning: " + warning);
  }
  errors.rethrow();
}

} // namespace gradplan::cli
