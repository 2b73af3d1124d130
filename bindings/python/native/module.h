#pragma once

// The native folder is the module roe._native, on which the Python package is written. It converts
// values, and minds the GIL, threads and Ctrl-C.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "roe/pass/optimizer.h"

namespace roe::python {

namespace nb = nanobind;

void bind_terms(nb::module_& module);
void bind_comparisons(nb::module_& module, nb::class_<Term>& term);
void bind_engine(nb::module_& module);
void bind_optimizer(nb::module_& module);
void bind_tensors(nb::module_& module);
void bind_egglog_values(nb::module_& module);
void bind_egglog_cost_models(nb::module_& module);
void bind_egglog_serializing(nb::module_& module);

// A literal is a plain Python value, and Unit is the empty tuple. An int serves as an f64 where
// `expected` is that.
Term to_term(nb::handle value, const Sort* expected = nullptr);
std::vector<Term> to_terms(nb::handle values);
nb::object to_python(const Term& term);
nb::tuple to_python(std::span<const Term> terms);
nb::object to_python(const std::optional<SourceLocation>& place);

/// A class or a module that the Python package exports.
inline nb::object exported(const char* name) { return nb::module_::import_("roe").attr(name); }

template <class Items, class Convert>
nb::list list_of(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) {
    list.append(convert(item));
  }
  return list;
}

nb::dict to_dict(const std::vector<std::pair<std::string, Term>>& named);

nb::object to_python(const WhyNot& answer);

/// A message may quote a file's name, which need not be UTF-8.
nb::object lenient_text(std::string_view text);

/// The graph of the innermost callback on this thread that has one, or null.
const Graph* graph_of_callback();

/// Throws `ValueError` unless `name` is among `names`, whose order is the enum's.
std::size_t position_of(std::string_view name, std::initializer_list<std::string_view> names);

inline Backend to_backend(std::string_view name) {
  return static_cast<Backend>(position_of(name, {"auto", "cpu", "cuda", "emulated"}));
}

/// Raises `KeyboardInterrupt`, or whatever else a signal's handler does.
inline void check_signals() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

/// Gives a Python warning. It needs no GIL.
void warn(const std::string& message);

}  // namespace roe::python
