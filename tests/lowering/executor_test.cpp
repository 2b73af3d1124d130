#include <cmath>

#include "lowering/cuda_source.h"
#include "support/devices.h"
#include "support/programs.h"
#include "support/tensors.h"

#if defined(ROE_HAS_CUDA)
#include "lowering/nvrtc_compiler.h"
#endif

namespace roe::test {
namespace {

void expect_nan_from_either_side(ExecutionDevice device) {
  TensorGraph graph;
  const TensorGraph::Id a = graph.add_source(TensorOp::Input, "a", {3});
  const TensorGraph::Id b = graph.add_source(TensorOp::Input, "b", {3});
  graph.add_output("max", graph.add_op(TensorOp::Max, {a, b}));
  graph.add_output("min", graph.add_op(TensorOp::Min, {a, b}));
  const NamedTensors outputs =
      execute(lower(graph), {{"a", {{3}, {NAN, 1, 2}}}, {"b", {{3}, {1, NAN, 3}}}}, device);
  EXPECT_THAT(outputs.at("max").values,
              testing::ElementsAre(testing::IsNan(), testing::IsNan(), 3));
  EXPECT_THAT(outputs.at("min").values,
              testing::ElementsAre(testing::IsNan(), testing::IsNan(), 2));
}

TEST(CpuExecutor, AgreesWithTheReference) {
  check_property(200, [](Choices& choices) {
    const TensorGraph graph = random_tensor_graph(choices);
    const NamedTensors sources = sources_for(graph);
    SCOPED_TRACE(graph.to_egg());
    expect_close(execute(lower(graph), sources, ExecutionDevice::Cpu),
                 reference_outputs(graph, sources));
  });
}

TEST(CpuExecutor, PassesOnNanFromEitherSide) { expect_nan_from_either_side(ExecutionDevice::Cpu); }

TEST(CudaExecutor, AgreesWithTheCpuExecutor) {
  ROE_SKIP_WITHOUT_GPU();
  check_property(40, [](Choices& choices) {
    const TensorGraph graph = random_tensor_graph(choices);
    const NamedTensors sources = sources_for(graph);
    SCOPED_TRACE(graph.to_egg());
    expect_close(execute(lower(graph), sources, ExecutionDevice::Cuda),
                 execute(lower(graph), sources, ExecutionDevice::Cpu));
  });
}

TEST(CudaExecutor, PassesOnNanFromEitherSide) {
  ROE_SKIP_WITHOUT_GPU();
  expect_nan_from_either_side(ExecutionDevice::Cuda);
}

TEST(CudaSource, AKernelForEveryOpCompilesUnderNvrtc) {
#if defined(ROE_HAS_CUDA)
  TensorGraph graph;
  const TensorGraph::Id row = graph.add_source(TensorOp::Input, "a*/b\"", {3, 1, 5});
  TensorGraph::Id x = graph.add_source(TensorOp::Input, "x", {7, 1});
  for (auto op = TensorOp::Neg; op != TensorOp::MatMul;
       op = static_cast<TensorOp>(static_cast<int>(op) + 1)) {
    x = graph.add_op(op, operand_count(op) == 1 ? std::vector{x} : std::vector{x, row});
  }
  graph.add_output("y", x);
  const std::string cubin = compile_with_nvrtc(cuda_source(lower(graph)), 90);
  EXPECT_TRUE(cubin.starts_with("\177ELF"));
  EXPECT_NE(cubin.find(kernel_name(11)), std::string::npos);
  EXPECT_THAT(error_from([] { compile_with_nvrtc("not CUDA", 90); }),
              testing::HasSubstr("kernels.cu(1)"));
#else
  GTEST_SKIP() << "built without the CUDA toolkit";
#endif
}

TEST(Arena, ReusesTheMemoryOfDeadTensors) {
  TensorGraph graph;
  TensorGraph::Id x = graph.add_source(TensorOp::Input, "x", {1024});
  for (int i = 0; i < 20; ++i) {
    x = graph.add_op(TensorOp::Tanh, {x});
  }
  graph.add_output("y", x);
  EXPECT_EQ(lower(graph).arena_bytes, 3 * 4096);
}

}  // namespace
}  // namespace roe::test
