#include "roe/pass/tensor_compiler.h"

#include "lang/text_file.h"
#include "lowering/arena.h"
#include "lowering/cost.h"
#include "lowering/cuda_source.h"
#include "lowering/lower.h"
#include "lowering/staged_files.h"
#include "pass/tensor_rewriting.h"

namespace roe {
namespace {

double room_for_every_result(const TensorGraph& graph) {
  double bytes = 0;
  for (const TensorGraph::Id id : graph.needed()) {
    const TensorGraph::Node& node = graph[id];
    const bool is_stored = node.op == TensorOp::Input || node.op == TensorOp::Weight ||
                           node.op == TensorOp::Scan ||
                           work_of(node.op, graph.shapes_of(node.operands), node.shape).bytes != 0;
    bytes += is_stored ? static_cast<double>(arena_aligned(byte_count(node.shape))) : 0;
  }
  return bytes;
}

// Work that is done once only breaks ties.
std::pair<double, double> cost_of(const TensorProgram& program, CostTarget target) {
  return {estimated_seconds(program.work(), target),
          estimated_seconds(work_of(program.plan().preparation), target)};
}

}  // namespace

TensorText TensorText::from_file(const std::filesystem::path& path) {
  Source source = load_source(path);
  return {std::move(source.name), std::move(source.text)};
}

CompiledTensorProgram compile_tensor_program(const TensorText& program,
                                             const TensorCompileOptions& options) {
  const TensorGraph original = read_tensor_program(program, options);
  const TensorProgram unoptimized(lower(original), options.host_ops);
  CompiledTensorProgram best{unoptimized, original.to_egg(), unoptimized, work_as_written(original),
                             room_for_every_result(original)};
  if (options.skip_rewriting) {
    return best;
  }
  const auto seconds = [&](const Work& work) { return estimated_seconds(work, options.target); };
  for (const TensorGraph& candidate : rewrite_tensor_program(original, options, seconds)) {
    TensorProgram lowered(lower(candidate), options.host_ops);
    if (cost_of(lowered, options.target) < cost_of(best.program, options.target)) {
      best.program = std::move(lowered);
      best.optimized_egg = candidate.to_egg();
    }
  }
  return best;
}

void CompiledTensorProgram::save(const std::filesystem::path& folder) const {
  StagedFiles files(folder);
  files.add("optimized.egg", optimized_egg);
  files.add("kernels.cu", cuda_source(program.plan()));
  files.add("program.json", program.to_json());
  files.commit();
}

}  // namespace roe
