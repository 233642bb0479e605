#include "commands/commands.hpp"
#include "io/json.hpp"
#include "report/wording.hpp"

namespace gradplan::cli {

void run_bundle(const Job& job) {
  const Options& options = job.options;
  const BundleTarget target = write_bundle(job.model, options.plan, options.output, options.target);
  if (options.json) {
    print_json({{"bundle", options.output.string()},
                {"processor", target.processor},
                {"gpu", target.gpu.empty() ? Json() : Json(target.gpu)}});
    return;
  }
  print(summary_line("bundle", printable(options.output.string())) +
        summary_line("target", target.processor + (target.gpu.empty() ? "" : ", " + target.gpu)));
}

} // namespace gradplan::cli
