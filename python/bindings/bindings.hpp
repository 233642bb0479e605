#pragma once

#include <gradplan/gradplan.hpp>
#include <gradplan/report.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <span>

namespace gradplan::python {

namespace nb = nanobind;

template <class Number> using Given = nb::ndarray<const Number, nb::c_contig, nb::device::cpu>;
using Flat = Given<double>;

template <class Number> std::span<const Number> span_of(const Given<Number>& array) {
  return {array.data(), array.size()};
}

/// A NumPy array that owns these values. With no shape it is flat.
template <class Number>
nb::object to_array(std::vector<Number> values, std::initializer_list<std::size_t> shape = {}) {
  auto* owned = new std::vector<Number>(std::move(values));
  const nb::capsule owner(owned, [](void* data) noexcept { delete static_cast<std::vector<Number>*>(data); });
  using Array = nb::ndarray<nb::numpy, Number>;
  return (shape.size() > 0 ? Array(owned->data(), shape, owner)
                           : Array(owned->data(), {owned->size()}, owner))
      .cast();
}

inline nb::object to_array(std::span<const double> values) {
  return to_array(std::vector(values.begin(), values.end()));
}

/// Messages quote the user's files, whose names need not be UTF-8.
inline nb::str to_text(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

void bind_model(nb::module_& module);
void bind_options(nb::module_& module);
void bind_results(nb::module_& module);
void bind_planner(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_rollouts(nb::module_& module);

} // namespace gradplan::python
