#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>

#include "module.h"
#include "roe/lowering/catalog.h"
#include "roe/pass/tensor_compiler.h"

namespace roe::python {
namespace {

template <class... Access>
using NamedArrays =
    std::vector<std::pair<std::string, nb::ndarray<nb::c_contig, nb::device::cpu, Access...>>>;

ElementType element_type_of(nb::dlpack::dtype given) {
  const std::array types = {nb::dtype<float>(), nb::dtype<std::int64_t>(),
                            nb::dtype<std::int32_t>(), nb::dtype<bool>()};
  const auto* found = std::ranges::find(types, given);
  if (found == types.end()) {
    throw nb::type_error("a tensor must be float32, int64, int32 or bool");
  }
  return static_cast<ElementType>(found - types.begin());
}

template <class Void, class Arrays>
std::vector<TensorBinding<Void>> bindings_of(const Arrays& arrays) {
  std::vector<TensorBinding<Void>> bindings;
  bindings.reserve(arrays.size());
  for (const auto& [name, array] : arrays) {
    bindings.emplace_back(name, element_type_of(array.dtype()), array.data(), array.size());
  }
  return bindings;
}

template <ElementType (TensorProgram::*TypeOf)(std::string_view) const>
const char* numpy_type(const TensorProgram& program, std::string_view name) {
  return std::array{"float32", "int64", "int32", "bool"}.at(
      static_cast<std::size_t>((program.*TypeOf)(name)));
}

nb::dict shapes_of(const std::vector<TensorSpec>& tensors) {
  nb::dict shapes;
  for (const auto& [name, shape] : tensors) {
    shapes[nb::cast(name)] = nb::tuple(nb::cast(shape));
  }
  return shapes;
}

CompiledTensorProgram compile(std::string name, std::string text,
                              const std::vector<std::string>& rules, std::string_view target,
                              bool strict_math, bool rewrite) {
  TensorCompileOptions options{
      .target = static_cast<CostTarget>(position_of(target, {"h100", "cpu"})),
      .strict_math = strict_math,
      .skip_rewriting = !rewrite,
      .on_warning = warn};
  for (const std::string& more : rules) {
    options.rules.push_back({"<rules>", more});
  }
  const nb::gil_scoped_release released;
  return compile_tensor_program({std::move(name), std::move(text)}, options);
}

PreparedProgram prepare_program(const TensorProgram& program, const NamedArrays<nb::ro>& weights,
                                std::string_view device, unsigned threads) {
  const ExecutionOptions options{
      .device = static_cast<ExecutionDevice>(position_of(device, {"auto", "cpu", "cuda"})),
      .threads = threads,
      .on_warning = warn};
  const nb::gil_scoped_release released;
  ExecutionCatalog catalog(options);
  catalog.open_preparation(program.node_count());
  PreparedProgram prepared = catalog.prepare_typed(program, bindings_of<const void>(weights));
  catalog.seal();
  return prepared;
}

}  // namespace

void bind_tensors(nb::module_& module) {
  nb::class_<PreparedProgram>(module, "PreparedProgram")
      .def("device_name", &PreparedProgram::device_name)
      .def("run", [](PreparedProgram& program, const NamedArrays<nb::ro>& inputs,
                     const NamedArrays<>& outputs) {
        const nb::gil_scoped_release released;
        program.run_typed(bindings_of<const void>(inputs), bindings_of<void>(outputs));
      });
  nb::class_<TensorProgram>(module, "TensorProgram")
      .def_static("load",
                  [](const std::filesystem::path& folder) { return TensorProgram::load(folder); })
      .def("inputs", [](const TensorProgram& program) { return shapes_of(program.inputs()); })
      .def("weights", [](const TensorProgram& program) { return shapes_of(program.weights()); })
      .def("outputs", [](const TensorProgram& program) { return shapes_of(program.outputs()); })
      .def("input_type", numpy_type<&TensorProgram::input_type>)
      .def("weight_type", numpy_type<&TensorProgram::weight_type>)
      .def("output_type", numpy_type<&TensorProgram::output_type>)
      .def("prepare", prepare_program)
      .def("__getstate__", &TensorProgram::to_json)
      .def("__setstate__", [](TensorProgram& program, std::string_view json) {
        new (&program) TensorProgram(TensorProgram::from_json(json));
      });
  nb::class_<CompiledTensorProgram>(module, "CompiledTensorProgram")
      .def("program", [](const CompiledTensorProgram& compiled) { return compiled.program; })
      .def_ro("optimized_egg", &CompiledTensorProgram::optimized_egg)
      .def("save", &CompiledTensorProgram::save);
  module.def("compile_tensor_program", compile);
}

}  // namespace roe::python
