#pragma once

// Which sites own each stage of the per-site form, and what they wait for.
//
// A product passes through all three engines of a site: load, the ring `operands`, compute, the
// ring `results`, store. A kernel is the compute engine's alone. A stage's first engine makes its
// waits, and its last one signals its semaphore.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "lowering/artifact/stage_text.h"

namespace roe {

/// In the order of their threads. A program without products has only the first.
enum class EngineRole : std::uint8_t { Compute, Load, Store };
inline constexpr std::array<std::string_view, 3> kEngineNames = {"compute", "load", "store"};
inline constexpr std::array<unsigned, 3> kEngineThreads = {256, 128, 64};

inline constexpr std::array<std::string_view, 2> kRingNames = {"operands", "results"};

/// How much of a product's inner axis one item of `operands` holds.
inline constexpr std::size_t kSlabDepth = 32;

struct HandoffPlan {
  struct Wait {
    /// The last two are for a stage of the same loop.
    enum class Until : std::uint8_t { Finished, ThisStep, PreviousStep };

    std::size_t stage = 0;
    Until until = Until::Finished;
  };

  struct Stage {
    std::size_t first_site = 0;
    std::size_t sites = 1;  ///< From the first on, and around.
    TileShape tile;         ///< Of a product.
    std::vector<Wait> waits;
  };

  std::size_t sites = 1;
  std::array<std::size_t, 2> ring_slots = {4, 2};  ///< Powers of two.
  std::vector<Stage> stages;
};

inline EngineRole waiting_engine(const StagePlan::Stage& stage) {
  return stage.product() != nullptr ? EngineRole::Load : EngineRole::Compute;
}
inline EngineRole signalling_engine(const StagePlan::Stage& stage) {
  return stage.product() != nullptr ? EngineRole::Store : EngineRole::Compute;
}

/// What an engine can wait for, as messages name it.
std::string ring_wait_name(std::size_t ring, bool for_room);
std::string semaphore_wait_name(const StagePlan::Stage& stage);

/// A stage waits for those that it conflicts with, unless another of its waits implies that.
HandoffPlan plan_handoffs(const StagePlan& plan, std::size_t most_sites);

/// Plays every engine of every site. Throws `Error`, naming the waits, if some would never end.
void simulate_handoffs(const StagePlan& plan, const HandoffPlan& handoffs);

}  // namespace roe
