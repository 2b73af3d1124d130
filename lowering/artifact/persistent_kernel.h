#pragma once

// The two forms of a persistent kernel, as device code.

#include <string>
#include <vector>

#include "lowering/artifact/handoff_plan.h"
#include "lowering/artifact/stage_plan.h"
#include "roe/lowering/cuda_artifact.h"

namespace roe {

struct PersistentKernel {
  PersistentForm form = PersistentForm::OneBlock;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;
  Census census;

  /// What the indexes in a fault word stand for.
  std::vector<std::string> engine_names;
  std::vector<std::string> wait_names;

  /// Defines `persistent_kernel`. artifact_source.cpp writes what comes before and after it.
  std::string code;
};

PersistentKernel one_block_kernel(const StagePlan& plan);

/// A wait gives up after `wait_seconds`. Throws `Error` if the hand-offs would deadlock.
PersistentKernel per_site_kernel(const StagePlan& plan, const HandoffPlan& handoffs,
                                 double wait_seconds);

}  // namespace roe
