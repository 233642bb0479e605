#pragma once

#include "compiler/model/checked_model.hpp"

namespace gradplan {

/// As `Model::read_series`.
std::vector<NonFluentSeries> read_series_file(const CheckedModel& model, const Source& file,
                                              const std::function<void(const std::string&)>& on_warning);

} // namespace gradplan
