#include "module.h"

#include <algorithm>

namespace roe::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = exported("Error");
    const nb::object place = to_python(error.location());
    PyErr_SetObject(type.ptr(),
                    type(lenient_text(error.what()), lenient_text(error.cause()), place).ptr());
  }
}

}  // namespace

nb::object lenient_text(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::object to_python(const std::optional<SourceLocation>& place) {
  return place ? exported("Place")(lenient_text(place->file), place->line, place->column)
               : nb::none();
}

std::size_t position_of(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) {
    std::string message = "'" + std::string(name) + "' is none of";
    for (const std::string_view known : names) {
      message.append(" '").append(known).append("'");
    }
    throw nb::value_error(message.c_str());
  }
  return static_cast<std::size_t>(found - names.begin());
}

void warn(const std::string& message) {
  const nb::gil_scoped_acquire gil;
  check_signals();  // After Ctrl-C, the warning would only say that the run was cancelled.
  nb::module_::import_("warnings").attr("warn")(lenient_text(message), nb::arg("stacklevel") = 2);
}

}  // namespace roe::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  // Objects that a program still holds when it ends are no leak.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(roe::python::translate_error);
  module.attr("version") = ROE_VERSION;
  roe::python::bind_terms(module);
  roe::python::bind_engine(module);
  roe::python::bind_optimizer(module);
  roe::python::bind_tensors(module);
  roe::python::bind_egglog_values(module);
  roe::python::bind_egglog_cost_models(module);
  roe::python::bind_egglog_serializing(module);
}
