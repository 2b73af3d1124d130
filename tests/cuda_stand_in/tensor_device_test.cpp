// The host code of the CUDA executor, and how `Auto` falls back from it.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "cuda_stand_in/stand_in.h"
#include "lowering/lower/lower.h"
#include "roe/lowering/catalog.h"
#include "roe/support/error.h"

namespace roe::test {
namespace {

// It has preparation, kernels, products, a scan and a host op. "y" is x w, sorted by rows, times w
// again.
TensorProgram program_of_every_node(std::int64_t steps = 2) {
  TensorGraph graph;
  const auto x = graph.add({TensorOp::Input, {2, 2}, "x"});
  const auto w = graph.add({TensorOp::Weight, {2, 2}, "w"});
  const auto sorted = graph.add({TensorOp::Sort, {1}}, {graph.add({TensorOp::MatMul}, {x, w})});
  graph.add_output("y", graph.add({TensorOp::MatMul}, {sorted, w}));
  const auto step = graph.add(
      {TensorOp::MatMul}, {graph.add({TensorOp::Carry, {2, 2}}), graph.add({TensorOp::Neg}, {w})});
  graph.add_output(
      "z", graph.add({TensorOp::Scan, {steps, 1}}, {x, graph.add({TensorOp::Tanh}, {step})}));
  return {lower(graph), graph.host_ops()};
}

class TensorsOnStandIn : public testing::Test {
 protected:
  ExecutionOptions options_for(ExecutionDevice device) {
    warnings.clear();
    return {.device = device, .on_warning = [this](const std::string& message) {
              warnings.push_back(message);
              EXPECT_THAT(stand_in::leaks(), testing::IsEmpty()) << message;
            }};
  }

  // The cause of the error, if there is one.
  static std::string failure_of(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      return error.cause();
    }
    return "";
  }

  static std::string run_wave(PreparedProgram& prepared, float scale) {
    const std::vector<float> x = {scale, 0, scale, -scale};
    std::vector<float> y(4);
    return failure_of([&] {
      prepared.run({{"x", x}}, {{"y", y}});
      EXPECT_THAT(y, testing::ElementsAre(4 * scale, 9 * scale, -5 * scale, scale));
    });
  }

  static void expect_clean_end() {
    EXPECT_THAT(stand_in::violations(), testing::IsEmpty());
    EXPECT_THAT(stand_in::leaks(), testing::IsEmpty());
  }

  void live_through_a_failure(ExecutionDevice device, bool failure_lasts) {
    std::optional<PreparedProgram> prepared;
    const std::string refusal =
        failure_of([&] { prepared = prepare(program, {{"w", weights}}, options_for(device)); });
    if (!prepared) {
      EXPECT_EQ(device, ExecutionDevice::Cuda) << refusal;
      EXPECT_THAT(refusal, testing::EndsWith("; or use --device cpu"));
      EXPECT_TRUE(failure_lasts || cudaGetLastError() == cudaSuccess);
      return;
    }
    const bool is_on_gpu = prepared->device_name() == "cuda (stand-in)";
    EXPECT_TRUE(is_on_gpu || device == ExecutionDevice::Auto);
    EXPECT_EQ(warnings.size(), is_on_gpu ? 0 : 1);
    const std::string first = run_wave(*prepared, 1);
    const std::string second = run_wave(*prepared, 2);
    EXPECT_TRUE(is_on_gpu || (first.empty() && second.empty())) << first << second;
    EXPECT_TRUE(failure_lasts || first.empty() || second.empty()) << first << second;
  }

  const TensorProgram program = program_of_every_node();
  const std::vector<float> weights = {2, 1, 1, 4};
  std::vector<std::string> warnings;
};

TEST_F(TensorsOnStandIn, KeepsEveryContractEagerlyAndInReplay) {
  for (const std::size_t graphs : {0U, 9U}) {
    stand_in::start({.architecture = 86});
    {
      ExecutionCatalog catalog(options_for(ExecutionDevice::Auto));
      catalog.open_preparation(graphs);
      PreparedProgram prepared = catalog.prepare(program, {{"w", weights}});
      catalog.seal();
      EXPECT_EQ(prepared.device_name(), "cuda (stand-in)");
      EXPECT_EQ(catalog.resident_graphs(), graphs == 0 ? 0 : 2);
      EXPECT_GE(stand_in::live_bytes(), program.arena_bytes());
      EXPECT_EQ(run_wave(prepared, 1), "");
      EXPECT_EQ(run_wave(prepared, 3), "");
    }
    EXPECT_THAT(stand_in::calls(), testing::Contains("cudaLaunchKernel"));
    // Two are the check's.
    EXPECT_EQ(std::ranges::count(stand_in::calls(), "cudaGraphLaunch"), graphs == 0 ? 2 : 8);
    EXPECT_THAT(warnings, testing::IsEmpty());
    expect_clean_end();
  }
}

TEST_F(TensorsOnStandIn, KeepsEveryContractWhicheverCallFails) {
  for (const ExecutionDevice device : {ExecutionDevice::Cuda, ExecutionDevice::Auto}) {
    stand_in::start();
    live_through_a_failure(device, false);
    const std::vector<std::string> calls = stand_in::calls();
    ASSERT_THAT(calls, testing::Contains("cudaGraphExecDestroy"));
    for (std::size_t call = 0; call < calls.size() && !HasFailure(); ++call) {
      for (const bool lasts : {false, true}) {
        SCOPED_TRACE(testing::Message() << calls[call] << ", call " << call << ", lasts " << lasts);
        stand_in::start({.failing_call = static_cast<int>(call), .failure_lasts = lasts});
        live_through_a_failure(device, lasts);
        expect_clean_end();
      }
    }
  }
}

TEST_F(TensorsOnStandIn, FindsAnUnusableGpuBeforeAnyUploadAndSaysWhatToDo) {
  for (const auto& [machine, message] : std::vector<std::pair<stand_in::Machine, std::string>>{
           {{.driver_version = 11000}, "CUDA failed to start: .*; update NVIDIA's driver"},
           {{.architecture = 70}, "cannot make code for .* sm_70; build roe with an older CUDA"},
           {{.architecture = 130}, "cannot make code for .* sm_130; build roe with a newer CUDA"},
           {{.memory_bytes = 1 << 20}, "out of memory; free some of the GPU's memory"},
           {{.has_kernel_image = false}, "load a kernel: no kernel image .*; check the GPU"},
           {{.has_nvrtc = false}, "cannot load .*libnvrtc.*; install the CUDA"},
           {{.has_cublas = false}, "cannot load .*libcublas.*; install the CUDA"}}) {
    SCOPED_TRACE(message);
    stand_in::start(machine);
    ExecutionCatalog catalog(options_for(ExecutionDevice::Auto));
    for (int count = 0; count < 2; ++count) {
      PreparedProgram prepared = catalog.prepare(program, {{"w", weights}});
      EXPECT_THAT(prepared.device_name(), testing::StartsWith("cpu"));
      EXPECT_EQ(run_wave(prepared, 1), "");
    }
    EXPECT_THAT(warnings, testing::ElementsAre(testing::MatchesRegex(
                              "warning: .*" + message + ".*; going on without the GPU")));
    EXPECT_THAT(
        failure_of([&] { prepare(program, {{"w", weights}}, options_for(ExecutionDevice::Cuda)); }),
        testing::ContainsRegex(message + ".*; or use --device cpu$"));
    EXPECT_THAT(stand_in::calls(), testing::Not(testing::Contains("cudaMemcpyAsync")));
    expect_clean_end();
  }
}

TEST_F(TensorsOnStandIn, AutoChecksACardOnceAndLeavesOneThatComputesWrongly) {
  for (const bool is_sound : {true, false}) {
    stand_in::start({.has_sound_kernels = is_sound});
    {
      ExecutionCatalog catalog(options_for(ExecutionDevice::Auto));
      for (int count = 0; count < 2; ++count) {
        PreparedProgram prepared = catalog.prepare(program, {{"w", weights}});
        EXPECT_THAT(prepared.device_name(), testing::StartsWith(is_sound ? "cuda" : "cpu"));
        EXPECT_EQ(run_wave(prepared, 1), "");
      }
    }
    EXPECT_EQ(std::ranges::count(stand_in::calls(), "cudaLibraryLoadData"), is_sound ? 3 : 1);
    EXPECT_EQ(warnings.size(), is_sound ? 0 : 1);
    EXPECT_THAT(warnings, testing::Each(testing::HasSubstr("did not pass roe's check of tensor")));
    expect_clean_end();
  }
}

TEST_F(TensorsOnStandIn, AutoKeepsALongScanOfSmallStepsOnTheCpu) {
  const auto device_for = [&](std::int64_t steps, ExecutionDevice device) {
    stand_in::start();
    return prepare(program_of_every_node(steps), {{"w", weights}}, options_for(device))
        .device_name();
  };
  EXPECT_THAT(device_for(2, ExecutionDevice::Auto), testing::StartsWith("cuda"));
  EXPECT_THAT(device_for(100, ExecutionDevice::Auto), testing::StartsWith("cpu"));
  EXPECT_THAT(device_for(100, ExecutionDevice::Cuda), testing::StartsWith("cuda"));
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(TensorsOnStandIn, DoesNotWarnOfAMissingGpuOrOfTheCallersMistake) {
  for (const stand_in::Machine& machine :
       {stand_in::Machine{.devices = 0}, {.driver_version = 0}}) {
    stand_in::start(machine);
    EXPECT_THAT(
        prepare(program, {{"w", weights}}, options_for(ExecutionDevice::Auto)).device_name(),
        testing::StartsWith("cpu"));
    EXPECT_THAT(warnings, testing::IsEmpty());
  }
  stand_in::start();
  EXPECT_THAT(failure_of([&] { prepare(program, {}, options_for(ExecutionDevice::Auto)); }),
              testing::EndsWith("is missing"));
  EXPECT_THAT(warnings, testing::IsEmpty());
  expect_clean_end();
}

}  // namespace
}  // namespace roe::test
