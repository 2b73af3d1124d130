#include "pass/backend.h"

#include "gpu/accelerators.h"

namespace roe {
namespace {

// Estimates. The `saturations` part of scripts/gpu-check measures what they should be.
constexpr std::uint64_t kWorkThatStartsCuda = 16'000'000;
constexpr std::uint64_t kWorkThatUsesCuda = 100'000;

}  // namespace

std::function<std::unique_ptr<Accelerator>(WarningHandler)> accelerator_maker(Backend backend) {
  if (backend == Backend::Emulated) {
    return [card = emulated_card()](const WarningHandler& /*on_warning*/) {
      return make_accelerator(card, {.limited_match_bytes = std::size_t{16} << 20});
    };
  }
  if (backend == Backend::Cuda) {
    return [card = cuda_card()](const WarningHandler& /*on_warning*/) {
      return make_accelerator(card);
    };
  }
  if (backend == Backend::Auto && gpu::is_built_with_cuda()) {
    return [card = cuda_card()](WarningHandler on_warning) {
      return make_accelerator(
          card, {}, {kWorkThatStartsCuda, kWorkThatUsesCuda, true, std::move(on_warning)});
    };
  }
  return [](const WarningHandler& /*on_warning*/) { return nullptr; };
}

}  // namespace roe
