// What CUDA artifacts compute, with their threads played on the host.

#include <gtest/gtest-spi.h>

#include "artifact_cases.h"
#include "support/host_artifacts.h"
#include "support/programs.h"

namespace roe::test {
namespace {

// Few sites make each take many tiles, and several stages.
void expect_forms_agree_with_the_cpu(const std::vector<ExecutorCase>& cases, unsigned orders) {
  std::vector<std::string> sources;
  std::vector<const ExecutorCase*> origins;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    for (CudaArtifact& form : forms_of(cases[i], std::array{5U, 2U, 1U}[i % 3])) {
      sources.push_back(std::move(form.program_cu));
      origins.push_back(&cases[i]);
    }
  }
  ASSERT_GT(sources.size(), cases.size());
  const ArtifactsOnHost artifacts(sources);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const ExecutorCase& origin = *origins[i];
    SCOPED_TRACE(origin.graph.to_egg() + sources[i].substr(0, 600));
    const NamedTensors first = artifacts.run(i, origin.program, origin.sources, {});
    expect_close(first, execute(origin.program, origin.sources));
    for (unsigned seed = 2; seed <= orders; ++seed) {
      ASSERT_TRUE(same_bits(artifacts.run(i, origin.program, origin.sources, {seed}), first));
    }
  }
}

TEST(ArtifactRun, AgreesOnEachWayOfMultiplyingAndPlacing) {
  expect_forms_agree_with_the_cpu(artifact_cases(), 12);
}

TEST(ArtifactRun, AgreesOnSpecialValuesLongRowsAndOverwrittenCarries) {
  expect_forms_agree_with_the_cpu(chosen_cases(false), 4);
}

TEST(ArtifactRun, AgreesOnRandomPrograms) {
  std::vector<ExecutorCase> cases;
  std::ranges::transform(seeded_tensor_graphs(24, false), std::back_inserter(cases),
                         [](const TensorGraph& graph) { return ExecutorCase{graph}; });
  expect_forms_agree_with_the_cpu(cases, 12);
}

TEST(ArtifactRun, WaitsForItsWorkAndReportsItsErrorsWhereverTheTensorsAre) {
  const ExecutorCase network = case_of(kSmallNetwork);
  const std::vector<CudaArtifact> forms = forms_of(network, 2);
  const ArtifactsOnHost artifacts({forms.at(0).program_cu, forms.at(1).program_cu});
  for (std::size_t form = 0; form < forms.size(); ++form) {
    for (const bool on_device : {false, true}) {
      SCOPED_TRACE(testing::Message() << "form " << form << ", on the device: " << on_device);
      const auto failure_with = [&](ArtifactsOnHost::Conditions conditions) {
        conditions.tensors_on_device = on_device;
        return error_from([&] {
          expect_close(artifacts.run(form, network.program, network.sources, conditions),
                       execute(network.program, network.sources));
        });
      };
      EXPECT_EQ(failure_with({}), "no error");
      EXPECT_THAT(failure_with({.kernel_error = "an illegal address"}),
                  testing::HasSubstr("failed: an illegal address"));
      EXPECT_THAT(failure_with({.launch_error = "out of resources"}),
                  testing::HasSubstr("failed: out of resources"));
    }
  }
}

// One artifact, from which any statement that holds one of the markers can be taken out.
class DamagedArtifact {
 public:
  DamagedArtifact(std::string_view text, PersistentForm form, std::string_view marker)
      : case_(case_of(text)),
        artifact_(
            {with_removable(forms_of(case_).at(form == PersistentForm::OneBlock ? 0 : 1).program_cu,
                            marker, statements)}) {}

  NamedTensors run(ArtifactsOnHost::Conditions conditions) const {
    return artifact_.run(0, case_.program, case_.sources, conditions);
  }

  // By the comparison that the tests above make.
  bool fails_without(std::size_t statement) const {
    const NamedTensors expected = execute(case_.program, case_.sources);
    testing::TestPartResultArray failures;
    const testing::ScopedFakeTestPartResultReporter reporter(&failures);
    for (unsigned seed = 1; seed <= 12 && failures.size() == 0; ++seed) {
      expect_close(run({.seed = seed, .taken_out = static_cast<int>(statement)}), expected);
    }
    return failures.size() != 0;
  }

  std::vector<std::string> statements;

 private:
  ExecutorCase case_;
  ArtifactsOnHost artifact_;
};

TEST(ArtifactRun, FailsWithoutAnyOneSemaphoreWait) {
  for (const std::string_view text : {kSmallNetwork, kSmallRecurrence}) {
    const DamagedArtifact artifact(text, PersistentForm::PerSite, "::Done::wait(");
    ASSERT_GE(artifact.statements.size(), 3);
    EXPECT_FALSE(artifact.fails_without(artifact.statements.size()));
    for (std::size_t i = 0; i < artifact.statements.size(); ++i) {
      EXPECT_TRUE(artifact.fails_without(i)) << artifact.statements[i];
    }
  }
}

// A map that follows a product may read just what the same thread wrote, so its barrier can be
// idle.
TEST(ArtifactRun, FailsWithoutAnyOneBarrierBetweenThreads) {
  for (const std::string_view text : {kSmallNetwork, kSmallRecurrence}) {
    const DamagedArtifact artifact(text, PersistentForm::OneBlock, "__syncthreads();");
    ASSERT_GE(artifact.statements.size(), 4);
    EXPECT_FALSE(artifact.fails_without(artifact.statements.size()));
    for (std::size_t i = 0; i < artifact.statements.size(); ++i) {
      if (artifact.statements[i].find("map_") == std::string::npos) {
        EXPECT_TRUE(artifact.fails_without(i)) << artifact.statements[i];
      }
    }
  }
}

TEST(ArtifactRun, NamesTheSemaphoreThatStalls) {
  const DamagedArtifact artifact(kSmallRecurrence, PersistentForm::PerSite, "::Done::signal(");
  ASSERT_GE(artifact.statements.size(), 6);
  EXPECT_THAT(error_from([&] { artifact.run({.multiprocessors = 3}); }),
              testing::ContainsRegex("this GPU holds 3 of the [0-9]+ sites at once"));

  // Each engine behind the silent stage waits as long, so any of their semaphores may be named.
  for (std::size_t i = 0; i < artifact.statements.size(); ++i) {
    EXPECT_THAT(error_from([&] { artifact.run({.taken_out = static_cast<int>(i)}); }),
                testing::ContainsRegex("engine of site [0-9]+ stalled, waiting for the semaphore"));
  }
  const DamagedArtifact pair(R"((Output "y" (Exp (MatMul (Input "a" (vec-of 2 2))
                                                         (Input "b" (vec-of 2 2))))))",
                             PersistentForm::PerSite, "::Done::signal(");
  EXPECT_THAT(error_from([&] { pair.run({.taken_out = 0}); }),
              testing::HasSubstr("the compute engine of site 1 stalled, waiting for the semaphore "
                                 "`product_0::Done`"));
}

TEST(ArtifactRun, RefusesAGpuWithTooLittleSharedMemory) {
  const ExecutorCase large = case_of(R"((Output "y" (ReduceMax
      (MatMul (Input "a" (vec-of 120 2)) (Input "b" (vec-of 2 120))) 0)))");
  const CudaArtifact form = forms_of(large).at(0);
  ASSERT_TRUE(form.budget.needs_shared_opt_in);
  const ArtifactsOnHost artifact({form.program_cu});
  const auto failure_with = [&](int bytes) {
    return error_from(
        [&] { artifact.run(0, large.program, large.sources, {.shared_bytes = bytes}); });
  };
  const auto needed = static_cast<int>(form.budget.dynamic_shared_bytes);
  EXPECT_EQ(failure_with(needed), "no error");
  EXPECT_THAT(failure_with(needed - 1),
              testing::HasSubstr("of shared memory, and the kernel needs"));
}

TEST(ArtifactRun, NamesTheRingThatStalls) {
  const DamagedArtifact artifact(
      R"((Output "y" (MatMul (Input "a" (vec-of 2 2)) (Input "b" (vec-of 2 2)))))",
      PersistentForm::PerSite, "results.end_put(");
  EXPECT_THAT(
      error_from([&] { artifact.run({.taken_out = 0}); }),
      testing::HasSubstr(
          "the store engine of site 0 stalled, waiting for an item from the ring `results`"));
}

}  // namespace
}  // namespace roe::test
