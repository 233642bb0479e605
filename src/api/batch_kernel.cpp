#include "api/batch_kernel.hpp"

#include "compiler/model/non_fluents.hpp"

#include <gradplan/error.hpp>

#include <set>

namespace gradplan {
namespace {

/// A series is never folded into constants, or taken for structure, so a gradient can reach it.
CheckedModel with_series_of(const CheckedModel& model, const std::vector<std::size_t>& non_fluents) {
  std::vector<NonFluentSeries> constants;
  std::set<std::size_t> seen;
  for (const std::size_t index : non_fluents) {
    const Fluent& fluent = non_fluent_at(model, index);
    if (fluent.type.kind != ValueKind::Real || !seen.insert(index).second) {
      throw Error(Error::Kind::Usage, "the batch's non-fluent '" + non_fluent_name(model, index) +
                                          (seen.contains(index) ? "' is there twice" : "' is not real"));
    }
    if (const auto ground = static_cast<std::int64_t>(index) - fluent.offset;
        model.series_column(fluent, ground) < 0) {
      constants.push_back({index, {fluent.value_at(ground)}});
    }
  }
  return constants.empty() ? model : set_series(model, constants);
}

} // namespace

BatchForm::BatchForm(const RolloutBatch& batch)
    : relaxed(batch.relaxation), gradients(batch.gradients),
      seeded(!batch.reward_seeds.empty() || !batch.state_seeds.empty() || !batch.observation_seeds.empty()),
      records(batch.trajectories || seeded), non_fluents(batch.non_fluents.begin(), batch.non_fluents.end()) {
}

BatchKernel::BatchKernel(const CheckedModel& model, const Backend& backend, const RolloutBatch& batch)
    : form_(batch), taped_steps_(batch.gradients ? batch.horizon : 0), backend_(backend),
      model_(with_series_of(model, form_.non_fluents)), dynamics_(lower_model(model_, graph_)),
      columns_(
          map_to_vector(form_.non_fluents, [&](std::size_t index) { return model_.series->column(index); })),
      step_(batch_step(model_, dynamics_, {form_.relaxed, form_.records, columns_})),
      reads_next_(step_.extent(Array::Parameter) > dynamics_.action_encoding.size() + std::ssize(columns_)),
      parameters_(dynamics_.action_encoding.size() +
                  static_cast<int>(columns_.size()) * (reads_next_ ? 2 : 1)),
      is_flat_(columns_.empty() &&
               std::ranges::count(dynamics_.action_encoding.fields(), ValueKind::Object, &Field::kind) == 0),
      rollouts_(backend, step_, parameters_, {batch.count, taped_steps_, std::nullopt, form_.seeded}) {
  rollouts_.load();
}

RolloutResults BatchKernel::run(const RolloutBatch& batch, unsigned seed) {
  write_starts(batch);
  write_parameters(batch);
  if (form_.seeded) {
    write_seeds(batch);
  }
  RolloutRequest request{.starts = &starts_,
                         .actions = &plans_,
                         .step_slots = parameters_,
                         .count = batch.count,
                         .horizon = batch.horizon,
                         .discount = model_.discount,
                         .seed = seed,
                         .epoch = batch.noise,
                         .common_noise = batch.common_noise,
                         .recording =
                             batch.trajectories ? kernel::Recording::AllRollouts : kernel::Recording::None,
                         .seeds = form_.seeded ? &seeds_ : nullptr};
  if (batch.relaxation) {
    request.settings[kernel::Sharpness] = batch.relaxation->sharpness;
    request.settings[kernel::Hardness] = batch.relaxation->hardness;
    request.settings[kernel::Sampling] = batch.relaxation->sampling;
  }
  rollouts_.run(request);
  RolloutResults results;
  read_totals(batch, results);
  if (batch.trajectories) {
    read_trajectories(batch, results);
  }
  if (batch.gradients) {
    read_gradients(batch, results);
  }
  return results;
}

} // namespace gradplan
