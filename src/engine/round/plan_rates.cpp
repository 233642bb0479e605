#include "engine/round/plan_rates.hpp"

#include "kernel/round_plans.hpp"

namespace gradplan {

kernel::PlanRates plan_rates(const Trainer& trainer, const kernel::PlanArray& rows) {
  const TrainingJob& job = trainer.job();
  return {rows, trainer.code().form.shared_plan ? job.horizon : 0, job.has_risk() ? -1.0 : 0.0};
}

void set_rates(Trainer& trainer, int plan, std::span<const double> rates) {
  const RoundKernel host(trainer.backend(), false);
  const kernel::PlanRates all =
      plan_rates(trainer, host.writes(trainer.array(ParameterStore::Rates), trainer.job().step_slots()));
  const auto write = trainer.backend().f64 ? kernel::write_rate<double> : kernel::write_rate<float>;
  for (int slot = 0; slot < std::ssize(rates); ++slot) {
    write(all, plan, slot, rates[slot]);
  }
}

} // namespace gradplan
