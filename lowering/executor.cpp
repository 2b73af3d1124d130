#include "lowering/executor.h"

#include <fmt/core.h>

#include <bit>

#include "egraph/source.h"
#include "egraph/value_text.h"

namespace roe {

std::unique_ptr<Executor> make_executor(const ExecutionProgram& program, ExecutionDevice device) {
  if (device != ExecutionDevice::Cpu) {
    const std::string obstacle = cuda_obstacle();
    if (obstacle.empty()) {
      return make_cuda_executor(program);
    }
    if (device == ExecutionDevice::Cuda) {
      throw Error(obstacle + "; use --device cpu");
    }
  }
  return make_cpu_executor(program);
}

void bind_sources(Executor& executor, const ExecutionProgram& program,
                  const NamedTensors& sources) {
  for (const auto& [byte_offset, bits] : program.constants) {
    const auto value = std::bit_cast<float>(bits);
    executor.copy_in(byte_offset, {&value, 1});
  }
  for (const auto* list : {&program.weights, &program.inputs}) {
    for (const auto& [name, tensor] : *list) {
      const auto given = sources.find(name);
      if (given == sources.end() || given->second.shape != tensor.shape) {
        throw Error(fmt::format(
            "the tensor {} must have shape {}, but {}", abbreviate(quote(name)),
            to_string(tensor.shape),
            given == sources.end() ? "is missing" : "has " + to_string(given->second.shape)));
      }
      executor.copy_in(tensor.byte_offset, given->second.values);
    }
  }
}

NamedTensors fetch_outputs(Executor& executor, const ExecutionProgram& program) {
  NamedTensors outputs;
  for (const auto& [name, tensor] : program.outputs) {
    outputs[name] = {tensor.shape, std::vector<float>(element_count(tensor.shape))};
    executor.copy_out(tensor.byte_offset, outputs[name].values);
  }
  return outputs;
}

}  // namespace roe
