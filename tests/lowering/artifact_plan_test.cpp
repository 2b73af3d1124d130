// Which forms a program gets, what their source holds, and what nvcc makes of it.

#include <fmt/core.h>

#include "artifact_cases.h"
#include "lowering/artifact/artifact_budget.h"
#include "lowering/artifact/persistent_kernel.h"
#include "support/host_artifacts.h"
#include "support/shell.h"

namespace roe::test {
namespace {

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos;
       at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

std::size_t number_after(const std::string& text, std::string_view lead) {
  return std::stoul(text.substr(text.find(lead) + lead.size(), 20));
}

std::vector<CudaArtifact> many_artifacts(unsigned random_programs) {
  std::vector<CudaArtifact> artifacts;
  for (const ExecutorCase& each : artifact_cases()) {
    std::ranges::move(forms_of(each, 4), std::back_inserter(artifacts));
  }
  for (const TensorGraph& graph : seeded_tensor_graphs(random_programs, false)) {
    std::ranges::move(forms_of({graph}), std::back_inserter(artifacts));
  }
  return artifacts;
}

std::string reason_against(const std::string& text) {
  return std::get<NoArtifact>(emit_cuda_artifact(lower(tensor_graph(text), ArenaUse::Separate),
                                                 {.measure_registers = false}))
      .reason;
}

TEST(ArtifactForms, SmallProgramsGetBothAndLargeOnesThePerSiteForm) {
  const auto forms = [](std::string_view text) {
    std::vector<PersistentForm> kinds;
    std::ranges::transform(forms_of(case_of(text)), std::back_inserter(kinds), &CudaArtifact::form);
    return kinds;
  };
  using enum PersistentForm;
  EXPECT_EQ(forms(kSmallNetwork), (std::vector{OneBlock, PerSite}));
  EXPECT_EQ(forms(kSmallRecurrence), (std::vector{OneBlock, PerSite}));

  const auto with_working_rows = [](int rows) {
    return fmt::format(R"((let $a (MatMul (Input "a" (vec-of {} 1)) (Input "b" (vec-of 1 256))))
                          (Output "y" (ReduceSum $a 1)))",
                       rows);
  };
  EXPECT_EQ(forms(with_working_rows(227)), (std::vector{OneBlock, PerSite}));
  EXPECT_EQ(forms(with_working_rows(228)), std::vector{PerSite});
  EXPECT_EQ(forms(R"((let $a (Input "a" (vec-of 300 300))) (Output "y" (MatMul $a $a)))"),
            std::vector{PerSite});
}

TEST(ArtifactForms, HostNodesAndProgramsOverTheBudgetGetAReason) {
  EXPECT_EQ(reason_against(R"((Output "y" (Sort (Weight "w" (vec-of 3)) 0)))"),
            "`Sort` runs on the host");
  EXPECT_THAT(
      reason_against(
          R"((Output "y" (Scan (Input "x" (vec-of 3)) (Sort (Carry (vec-of 3)) 0) 2 false)))"),
      testing::HasSubstr("a scan has a host op"));
  EXPECT_THAT(reason_against(R"((Output "y" (Neg (Input "x" (vec-of 200000 200000)))))"),
              testing::HasSubstr("320000000000 bytes of global memory"));
  std::string chain = R"((let $x0 (Input "x" (vec-of 2 2))))";
  for (std::size_t i = 0; i <= kMaxStages; ++i) {
    chain += fmt::format("(let $x{} (MatMul $x{} $x0))", i + 1, i);
  }
  EXPECT_EQ(reason_against(chain + fmt::format(R"((Output "y" $x{}))", kMaxStages + 1)),
            "it needs 2049 stages, and the budget is 2048");
  EXPECT_THAT(error_from([] { emitted(case_of(kSmallNetwork), 0); }),
              testing::HasSubstr("sites must be from 1 to 4096"));
}

TEST(ArtifactForms, StagesThatDoNotConflictDoNotWait) {
  const std::vector<CudaArtifact> apart = forms_of(case_of(R"(
      (let $x (Input "x" (vec-of 9 7))) (Output "a" (ReduceSum $x 0)) (Output "b" (ReduceMax $x 1)))"));
  EXPECT_EQ(apart[0].census.barriers, 0);
  EXPECT_EQ(apart[1].census.sites, 2);
  EXPECT_EQ(apart[1].census.semaphores, 0);

  // The last stage reads both of the others, but the second has already waited for the first.
  const std::vector<CudaArtifact> chained = forms_of(case_of(R"(
      (let $x (Input "x" (vec-of 9 9))) (let $a (MatMul $x $x)) (Output "y" (Add $a (MatMul $a $x))))"));
  EXPECT_EQ(occurrences(chained[1].program_cu, "::Done::wait("), 2);
}

TEST(ArtifactForms, TheCensusIsThatOfTheSource) {
  for (const CudaArtifact& artifact : many_artifacts(60)) {
    for (const std::string& source : {artifact.program_cu, artifact.bench_cu}) {
      const Census recounted{
          .sites = number_after(source, "kSites = "),
          .engines = std::max<std::size_t>(1, occurrences(source, "_engine(Engine engine) {")),
          .kernels = occurrences(source, "__global__"),
          .buffers = occurrences(source, ",  // Size "),
          .rings = occurrences(source, "\n  Ring<"),
          .semaphores = occurrences(source, "= Semaphore<"),
          .barriers = occurrences(source, "__syncthreads")};
      ASSERT_EQ(artifact.census, recounted) << source;
      EXPECT_EQ(artifact.budget.threads, number_after(source, "kThreads = "));
      EXPECT_EQ(artifact.budget.blocks, recounted.sites);
      EXPECT_EQ(occurrences(source, "(cuda"), occurrences(source, "ROE_CHECK(cuda") +
                                                  occurrences(source, "ROE_REPORT(cuda") +
                                                  occurrences(source, "(cudaError_t status"));
    }
    EXPECT_TRUE(artifact.budget.registers_estimated);
    EXPECT_GE(artifact.budget.blocks_per_multiprocessor, 1);
  }
}

TEST(ArtifactForms, ResidentBlocksAreBoundByThreadsRegistersAndSharedMemory) {
  const auto resident = [](unsigned threads, std::size_t shared_bytes, unsigned registers) {
    PersistentKernel kernel;
    kernel.threads = threads;
    kernel.shared_bytes = shared_bytes;
    return budget_of({}, kernel, registers).blocks_per_multiprocessor;
  };
  EXPECT_EQ(resident(32, 0, 16), 32);
  EXPECT_EQ(resident(512, 0, 32), 4);
  EXPECT_EQ(resident(448, 0, 72), 2);
  EXPECT_EQ(resident(448, 0, 73), 1);
  EXPECT_EQ(resident(256, 113 << 10, 32), 2);
  EXPECT_EQ(resident(256, 114 << 10, 32), 1);
}

TEST(Handoffs, APlanThatDeadlocksIsRefused) {
  using Until = HandoffPlan::Wait::Until;
  const StagePlan plan = plan_stages(lower(case_of(kSmallRecurrence).graph, ArenaUse::Separate));
  const auto refusal = [&](std::size_t sites, const std::function<void(HandoffPlan&)>& change) {
    HandoffPlan handoffs = plan_handoffs(plan, sites);
    change(handoffs);
    return error_from([&] { per_site_kernel(plan, handoffs, 1); });
  };
  const StagePlan::Phase loop = *std::ranges::find_if(plan.wave, &StagePlan::Phase::is_loop);
  const auto waits_a_step_early = [&](HandoffPlan& handoffs) {
    handoffs.stages[loop.begin].waits.push_back({loop.end - 1, Until::ThisStep});
  };
  // No stage waits in a circle here. But on one site, stage 1 is queued behind stage 0.
  const auto waits_for_the_next = [](HandoffPlan& handoffs) {
    handoffs.stages[1].waits.clear();
    handoffs.stages[0].waits.push_back({1, Until::Finished});
  };
  EXPECT_EQ(refusal(9, [](HandoffPlan&) {}), "no error");
  EXPECT_THAT(refusal(9, waits_a_step_early),
              testing::AllOf(testing::HasSubstr("the hand-offs would deadlock"),
                             testing::HasSubstr(semaphore_wait_name(plan.stages[loop.end - 1]))));
  EXPECT_EQ(refusal(132, waits_for_the_next), "no error");
  EXPECT_THAT(refusal(1, waits_for_the_next), testing::HasSubstr("would deadlock"));
  EXPECT_THAT(
      refusal(9, [](HandoffPlan& handoffs) { handoffs.ring_slots[1] = 0; }),
      testing::HasSubstr("the compute engine of site 0 waits for room in the ring `results`"));
}

#ifdef ROE_HAS_CUDA

class ArtifactsUnderNvcc : public ShellTest {};

TEST_F(ArtifactsUnderNvcc, CompileWithNoWarningAndTheBudgetsSharedMemory) {
  const std::vector<CudaArtifact> artifacts = many_artifacts(10);
  std::vector<std::string> sources(artifacts.size());
  std::ranges::transform(artifacts, sources.begin(), &CudaArtifact::program_cu);
  scratch.write("all.cu", bundle_of(sources));
  ASSERT_EQ(shell(ROE_NVCC " -arch=sm_90 -cubin --resource-usage all.cu 2>&1"), 0) << out;
  EXPECT_THAT(out, testing::Not(testing::HasSubstr("arning")));
  EXPECT_EQ(occurrences(out, " 0 bytes spill stores"), occurrences(out, "spill stores"));
  for (std::size_t i = 0; i < artifacts.size(); ++i) {
    const std::size_t entry = out.find(fmt::format("p{}_internal17persistent_kernel", i));
    const std::size_t used = out.find("Used ", entry);
    const std::string line = out.substr(used, out.find('\n', used) - used);
    const std::size_t bytes = artifacts[i].budget.static_shared_bytes;
    EXPECT_EQ(occurrences(line, bytes == 0 ? "smem" : fmt::format(" {} bytes smem", bytes)),
              bytes == 0 ? 0 : 1)
        << line << sources[i];
  }
}

#endif

}  // namespace
}  // namespace roe::test
