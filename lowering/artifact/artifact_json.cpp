#include <nlohmann/json.hpp>

#include "roe/lowering/cuda_artifact.h"

namespace roe {
namespace {

nlohmann::ordered_json figures_of(const CudaArtifact& artifact) {
  const PersistentBudget& budget = artifact.budget;
  const Census& census = artifact.census;
  return {{"form", artifact.form == PersistentForm::OneBlock ? "one_block" : "per_site"},
          {"budget",
           {{"threads", budget.threads},
            {"blocks", budget.blocks},
            {"blocks_per_multiprocessor", budget.blocks_per_multiprocessor},
            {"static_shared_bytes", budget.static_shared_bytes},
            {"dynamic_shared_bytes", budget.dynamic_shared_bytes},
            {"needs_shared_opt_in", budget.needs_shared_opt_in},
            {"registers", budget.registers},
            {"registers_estimated", budget.registers_estimated}}},
          {"census",
           {{"sites", census.sites},
            {"engines", census.engines},
            {"kernels", census.kernels},
            {"buffers", census.buffers},
            {"rings", census.rings},
            {"semaphores", census.semaphores},
            {"barriers", census.barriers}}}};
}

}  // namespace

std::string CudaArtifact::to_json() const {
  nlohmann::ordered_json json = {
      {"format", "roe-cuda-artifact"}, {"version", 1}, {"architecture", "sm_90"}};
  json.update(figures_of(*this));
  json["general"] = general ? figures_of(*general) : nlohmann::ordered_json();
  return json.dump(2) + '\n';
}

}  // namespace roe
