#include <nanobind/ndarray.h>

#include "module.h"
#include "roe/lowering/catalog.h"
#include "roe/pass/tensor_compiler.h"

namespace roe::python {
namespace {

template <class Element>
using NamedArrays =
    std::vector<std::pair<std::string, nb::ndarray<Element, nb::c_contig, nb::device::cpu>>>;

template <class Element>
std::vector<TensorBinding<Element>> bindings_of(const NamedArrays<Element>& arrays) {
  std::vector<TensorBinding<Element>> bindings;
  bindings.reserve(arrays.size());
  for (const auto& [name, array] : arrays) {
    bindings.push_back({name, {array.data(), array.size()}});
  }
  return bindings;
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

PreparedProgram prepare_program(const TensorProgram& program,
                                const NamedArrays<const float>& weights, std::string_view device,
                                unsigned threads) {
  const ExecutionOptions options{
      .device = static_cast<ExecutionDevice>(position_of(device, {"auto", "cpu", "cuda"})),
      .threads = threads,
      .on_warning = warn};
  const nb::gil_scoped_release released;
  return prepare(program, bindings_of(weights), options);
}

}  // namespace

void bind_tensors(nb::module_& module) {
  nb::class_<PreparedProgram>(module, "PreparedProgram")
      .def("device_name", &PreparedProgram::device_name)
      .def("run", [](PreparedProgram& program, const NamedArrays<const float>& inputs,
                     const NamedArrays<float>& outputs) {
        const nb::gil_scoped_release released;
        program.run(bindings_of(inputs), bindings_of(outputs));
      });
  nb::class_<TensorProgram>(module, "TensorProgram")
      .def_static("load",
                  [](const std::filesystem::path& folder) { return TensorProgram::load(folder); })
      .def("inputs", [](const TensorProgram& program) { return shapes_of(program.inputs()); })
      .def("weights", [](const TensorProgram& program) { return shapes_of(program.weights()); })
      .def("outputs", [](const TensorProgram& program) { return shapes_of(program.outputs()); })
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
