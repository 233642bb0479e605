#include <gradplan/model.hpp>

#include "compiler/model/check.hpp"
#include "compiler/model/ground_names.hpp"
#include "compiler/model/non_fluents.hpp"
#include "compiler/model/series_file.hpp"
#include "core/access.hpp"
#include "core/files.hpp"
#include "core/float_mode.hpp"
#include "core/map_to_vector.hpp"
#include "parser/diagnostics.hpp"

#include <gradplan/error.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace gradplan {
namespace {

[[noreturn]] void cannot_read(const std::string& name) {
  const std::string reason = system_message(errno);
  throw Error(Error::Kind::Input, name + ":1:1: cannot read the file: " + reason);
}

} // namespace

Source Source::read(const std::filesystem::path& file) {
  Source source{.name = file.string(), .text = {}};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rb"), std::fclose);
  if (!stream) {
    cannot_read(source.name);
  }
  std::error_code no_size;
  if (const std::uintmax_t bytes = std::filesystem::file_size(file, no_size); !no_size) {
    limit_file_size(source.name, bytes);
    source.text.reserve(bytes);
  }
  // A pipe has no size to ask for, and may never end.
  std::array<char, 16384> buffer{};
  while (const std::size_t bytes = std::fread(buffer.data(), 1, buffer.size(), stream.get())) {
    limit_file_size(source.name, source.text.size() + bytes);
    source.text.append(buffer.data(), bytes);
  }
  if (std::ferror(stream.get()) != 0) {
    cannot_read(source.name);
  }
  return source;
}

struct Model::Impl {
  explicit Impl(CheckedModel model)
      : checked(std::make_shared<CheckedModel>(std::move(model))), named(checked),
        names(std::make_shared<GroundNames>(*named)) {}

  /// The same fluents with other values.
  [[nodiscard]] std::shared_ptr<const Impl> with(CheckedModel changed) const {
    auto impl = std::make_shared<Impl>(*this);
    impl->checked = std::make_shared<CheckedModel>(std::move(changed));
    return impl;
  }

  std::shared_ptr<const CheckedModel> checked;
  /// The model as it was loaded. Those with other non-fluents share its names.
  std::shared_ptr<const CheckedModel> named;
  std::shared_ptr<const GroundNames> names;
};

Model::Model(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

Model Model::load(const std::vector<std::filesystem::path>& files, const LoadOptions& options) {
  return parse(map_to_vector(files, Source::read), options);
}

Model Model::parse(const std::vector<Source>& sources, const LoadOptions& options) {
  const DefaultFloatMode mode;
  return Model(std::make_shared<Impl>(check_sources(sources, options)));
}

const std::string& Model::domain_name() const {
  return impl_->checked->domain_name;
}

const std::string& Model::instance_name() const {
  return impl_->checked->instance_name;
}

std::optional<int> Model::horizon() const {
  return impl_->checked->horizon;
}

double Model::discount() const {
  return impl_->checked->discount;
}

std::span<const std::string> Model::warnings() const {
  return impl_->checked->warnings;
}

std::size_t Model::size(Vector vector) const {
  return impl_->names->size(vector);
}

std::string Model::name(Vector vector, std::size_t index) const {
  const FluentId fluent = impl_->names->fluent_at(vector, index);
  return impl_->checked->ground_name(fluent, static_cast<std::int64_t>(index) -
                                                 impl_->checked->fluents[fluent].offset);
}

std::size_t Model::index(Vector vector, std::string_view name) const {
  return impl_->names->index(vector, name);
}

ValueKind Model::kind(Vector vector, std::size_t index) const {
  return impl_->checked->fluents[impl_->names->fluent_at(vector, index)].type.kind;
}

std::span<const std::string> Model::value_names(Vector vector, std::size_t index) const {
  const ValueType type = impl_->checked->fluents[impl_->names->fluent_at(vector, index)].type;
  if (type.kind != ValueKind::Object) {
    return {};
  }
  return impl_->checked->types[type.object_type].objects;
}

std::span<const double> Model::initial_state() const {
  return impl_->checked->initial_state;
}

std::span<const double> Model::default_action() const {
  return impl_->checked->default_action;
}

double Model::non_fluent(std::size_t index) const {
  const Fluent& fluent = impl_->checked->fluents[impl_->names->fluent_at(Vector::NonFluent, index)];
  const std::int64_t ground = static_cast<std::int64_t>(index) - fluent.offset;
  const int column = impl_->checked->series_column(fluent, ground);
  return column >= 0 ? impl_->checked->series->at(column, 0) : fluent.value_at(ground);
}

std::vector<NonFluentValue> Model::non_fluents() const {
  std::vector<NonFluentValue> values;
  for (const Fluent& fluent : impl_->checked->fluents) {
    for (const auto& [ground, value] : fluent.assigned) {
      values.push_back({static_cast<std::size_t>(fluent.offset + ground), value});
    }
  }
  return values;
}

Model Model::with_non_fluents(const std::vector<NonFluentValue>& values) const {
  const DefaultFloatMode mode;
  return Model(impl_->with(set_non_fluents(*impl_->checked, *impl_->names, values)));
}

Model Model::with_non_fluent(std::string_view name, double value) const {
  return with_non_fluents({{index(Vector::NonFluent, name), value}});
}

Model Model::with_initial_state(std::span<const double> state) const {
  const DefaultFloatMode mode;
  CheckedModel changed = *impl_->checked;
  if (state.size() != changed.initial_state.size()) {
    throw Error(Error::Kind::Usage, "the state has " + counted(state.size(), "value") +
                                        ", but the model has " +
                                        std::to_string(changed.initial_state.size()));
  }
  for (std::size_t index = 0; index < state.size(); ++index) {
    if (!changed.is_of_type(changed.fluents[impl_->names->fluent_at(Vector::State, index)].type,
                            state[index])) {
      throw Error(Error::Kind::Input,
                  ticked(name(Vector::State, index)) + " is given a value that its type does not have");
    }
  }
  changed.initial_state.assign(state.begin(), state.end());
  return Model(impl_->with(std::move(changed)));
}

std::vector<NonFluentSeries> Model::series() const {
  return impl_->checked->series ? impl_->checked->series->series() : std::vector<NonFluentSeries>();
}

Model Model::with_series(const std::vector<NonFluentSeries>& series) const {
  const DefaultFloatMode mode;
  return Model(impl_->with(set_series(*impl_->checked, series)));
}

std::vector<NonFluentSeries>
Model::read_series(const Source& csv, const std::function<void(const std::string&)>& on_warning) const {
  const DefaultFloatMode mode;
  return read_series_file(*impl_->checked, csv, on_warning);
}

Model with_own_series(const Model& model, int steps) {
  if (!checked_model(model)->series) {
    return model;
  }
  CheckedModel own = *checked_model(model);
  own.series = std::make_shared<SeriesTable>(*own.series);
  own.series->set_origin(0);
  own.series->reserve(steps);
  return Access::wrap<Model>(Access::impl(model).with(std::move(own)));
}

const std::shared_ptr<const CheckedModel>& checked_model(const Model& model) {
  return Access::impl(model).checked;
}

} // namespace gradplan
