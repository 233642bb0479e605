#include "report/block_charts.hpp"
#include "report/line_chart.hpp"
#include "report/page.hpp"
#include "report/profile_report.hpp"
#include "report/table.hpp"
#include "report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gradplan::report {
namespace {

void add_tile(Page& page, const char* label, const Profile& profile,
              const std::optional<DeviceProfile>& device) {
  page.tile(label, device ? duration(device->epoch.median) : "not timed",
            device ? describe_batch(profile, device->plans, device->samples) + ", " + device->name : "");
}

TimedPair pair_of(const Profile& profile, const char* name, double (*seconds)(const DeviceProfile&)) {
  return {name, profile.cpu ? std::optional(seconds(*profile.cpu)) : std::nullopt,
          profile.gpu ? std::optional(seconds(*profile.gpu)) : std::nullopt};
}

std::string draw_kernels(const Profile& profile) {
  std::vector<TimedPair> pairs = {
      pair_of(profile, "whole epoch", [](const DeviceProfile& device) { return device.epoch.median; })};
  for (const KernelProfile& kernel : profile.kernels) {
    pairs.push_back({kernel.name, kernel.cpu_seconds, kernel.gpu_seconds});
  }
  return draw_times(pairs);
}

std::string draw_sweep(const Profile& profile) {
  LineChart chart{{"batch size", Unit::LogCount}, {"", Unit::LogSeconds}};
  for (const auto& [label, device] : {std::pair{"CPU", &SweepPoint::cpu}, {"GPU", &SweepPoint::gpu}}) {
    Series& series = chart.series.emplace_back();
    for (const SweepPoint& point : profile.sweep) {
      if (const std::optional<Timing>& timing = point.*device) {
        const double batch = point.batch;
        series.label = label;
        series.line.push_back({batch, timing->median});
        series.low.push_back({batch, timing->p10});
        series.high.push_back({batch, timing->p90});
      }
    }
  }
  return draw(std::move(chart));
}

std::string draw_setup(const Profile& profile) {
  return draw_times(
      {pair_of(profile, "context", [](const DeviceProfile& device) { return device.context_seconds; }),
       pair_of(profile, "compile", [](const DeviceProfile& device) { return device.compile_seconds; }),
       pair_of(profile, "first run", [](const DeviceProfile& device) { return device.first_run_seconds; })});
}

} // namespace

std::string profile_page(const Model& model, const Profile& profile) {
  Page page(model.domain_name() + ", instance " + model.instance_name(),
            "Profile of " + describe_batches(profile));
  add_tile(page, "An epoch on the CPU", profile, profile.cpu);
  add_tile(page, "An epoch on the GPU", profile, profile.gpu);
  if (profile.gpu_wins_from) {
    page.tile("The GPU is quicker from", std::to_string(*profile.gpu_wins_from), "rollouts an epoch");
  }
  page.section("CPU against GPU", "Shorter is better. The scales are logarithmic.");
  page.card("By kernel", "The time of one epoch, round, move or step, at each device's own batch",
            draw_kernels(profile));
  if (!profile.sweep.empty()) {
    page.card("By batch size", "An epoch's median, with the middle 80% shaded", draw_sweep(profile));
  }
  page.card("One-off costs", "Paid once for each run", draw_setup(profile));
  page.section("All figures");
  if (!profile.warnings.empty()) {
    page.listing(fmt::format("{}", fmt::join(profile.warnings, "\n")));
  }
  page.listing(profile_text(model, profile));
  return page.html();
}

} // namespace gradplan::report
