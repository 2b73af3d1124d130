// Writes a graph out in the shape that roe.egglog's `SerializedEGraph` has been asked for.

#include <nanobind/stl/unordered_map.h>

#include "egglog_values.h"
#include "engine.h"

namespace roe::python {
namespace {

ExportShape to_shape(nb::handle given) {
  using Limit = std::optional<std::size_t>;
  using Names = std::unordered_map<std::string, std::string>;
  return {.most_tables = nb::cast<Limit>(given.attr("most_tables")),
          .most_rows = nb::cast<Limit>(given.attr("most_rows")),
          .splits_values = nb::cast<bool>(given.attr("splits_values")),
          .inlinings = nb::cast<std::size_t>(given.attr("inlinings")),
          .split_tables = nb::cast<std::vector<std::string>>(given.attr("split_tables")),
          .rename = [given, names = nb::cast<Names>(given.attr("names"))](const std::string& op) {
            if (op.starts_with("(PyObject \"")) {
              return nb::cast<std::string>(given.attr("show_object")(op));
            }
            const auto found = names.find(op);
            return found == names.end() ? op : found->second;
          }};
}

}  // namespace

void bind_egglog_serializing(nb::module_& module) {
  module.def("serialize", [](Self engine, const std::vector<EgglogValue>& values, nb::handle shape,
                             bool as_dot) {
    std::vector<Term> roots(values.size());
    std::ranges::transform(values, roots.begin(), &EgglogValue::term);
    const Use graph(engine);
    return lenient_text(as_dot ? graph->to_dot(roots, kUnlimited, to_shape(shape))
                               : graph->to_json(roots, to_shape(shape)));
  });
}

}  // namespace roe::python
