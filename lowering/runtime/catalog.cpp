#include "roe/lowering/catalog.h"

#include <algorithm>
#include <limits>

#include "lowering/program/cost.h"
#include "lowering/runtime/device_check.h"
#include "lowering/runtime/executor.h"
#include "roe/support/error.h"

namespace roe {
namespace {

// Such a program has many small launches, as in a long scan. The margins allow for a slower CPU.
bool is_clearly_slower_on_a_gpu(const ExecutionProgram& program) {
  return wave_seconds(program, CostTarget::H100) >
         4 * wave_seconds(program, CostTarget::Cpu) + 50e-6;
}

}  // namespace

void PreparedProgram::run(TensorBindings<const void> inputs, TensorBindings<void> outputs,
                          Determinism determinism) {
  if (determinism == Determinism::Required) {
    executor_->require_ready();
  }
  executor_->run(inputs, outputs);
}

std::vector<NodeTime> PreparedProgram::profile(TensorBindings<const void> inputs, unsigned waves) {
  return executor_->profile(inputs, waves);
}

std::optional<DeviceReusableExecutionProgram> PreparedProgram::row() const {
  return executor_->row();
}

std::string PreparedProgram::device_name() const { return executor_->device_name(); }

void ExecutionCatalog::open_preparation(std::size_t max_resident_graphs) {
  if (phase_ != Phase::New) {
    throw Error(is_sealed() ? "the catalog is sealed, so it cannot be opened again"
                            : "the catalog's preparation window is already open");
  }
  phase_ = Phase::Open;
  max_resident_graphs_ = max_resident_graphs;
}

PreparedProgram ExecutionCatalog::prepare(const TensorProgram& program,
                                          TensorBindings<const void> weights) {
  if (options_.device == ExecutionDevice::Auto && is_clearly_slower_on_a_gpu(program.plan())) {
    return prepare_on(make_cpu_tensor_device(options_.threads), program, weights);
  }
  try {
    if (options_.device == ExecutionDevice::Auto && !trusts_gpu_) {
      check_tensor_device(make_tensor_device(options_));
      trusts_gpu_ = true;
    }
    return prepare_on(make_tensor_device(options_), program, weights);
  } catch (const NoGpu& failure) {
    if (options_.device == ExecutionDevice::Cuda) {
      throw Error(failure.cause() + "; use --device cpu");
    }
  } catch (const GpuFailure& failure) {
    if (options_.device == ExecutionDevice::Cuda) {
      throw Error(failure.cause() + "; or use --device cpu");
    }
    if (options_.on_warning) {
      options_.on_warning("warning: " + failure.cause() + "; going on without the GPU");
    }
  }
  // The failed device has given its memory back by now. Later programs do not try it again.
  options_.device = ExecutionDevice::Cpu;
  return prepare_on(make_tensor_device(options_), program, weights);
}

PreparedProgram ExecutionCatalog::prepare_on(std::unique_ptr<TensorDevice> device,
                                             const TensorProgram& program,
                                             TensorBindings<const void> weights) {
  std::shared_ptr<Executor> executor;
  try {
    executor = std::make_shared<Executor>(program, std::move(device), weights, options_.threads);
    if (phase_ == Phase::Open) {
      executor->capture(max_resident_graphs_ - resident_graphs());
    }
  } catch (const std::bad_alloc&) {
    throw Error("there is not enough memory to prepare the program");
  }
  if (is_sealed()) {
    executor->publish();
  }
  std::erase_if(executors_, [](const std::weak_ptr<Executor>& other) { return other.expired(); });
  executors_.push_back(executor);
  return PreparedProgram(std::move(executor));
}

void ExecutionCatalog::seal() {
  phase_ = Phase::Sealed;
  for (const std::shared_ptr<Executor>& executor : executors()) {
    executor->publish();
  }
}

std::vector<DeviceReusableExecutionProgram> ExecutionCatalog::rows() const {
  std::vector<DeviceReusableExecutionProgram> rows;
  for (const std::shared_ptr<Executor>& executor : executors()) {
    if (std::optional<DeviceReusableExecutionProgram> row = executor->row()) {
      rows.push_back(std::move(*row));
    }
  }
  return rows;
}

std::size_t ExecutionCatalog::resident_graphs() const {
  std::size_t graphs = 0;
  for (const std::shared_ptr<Executor>& executor : executors()) {
    graphs += executor->resident_graphs();
  }
  return graphs;
}

void ExecutionCatalog::evict(PreparedProgram& program, std::size_t segment_ordinal) {
  if (std::ranges::count(executors(), program.executor_) == 0) {
    throw Error("cannot evict a segment of a program that another catalog prepared");
  }
  program.executor_->evict(segment_ordinal);
}

std::vector<std::shared_ptr<Executor>> ExecutionCatalog::executors() const {
  std::vector<std::shared_ptr<Executor>> alive;
  for (const std::weak_ptr<Executor>& executor : executors_) {
    if (std::shared_ptr<Executor> locked = executor.lock()) {
      alive.push_back(std::move(locked));
    }
  }
  return alive;
}

PreparedProgram prepare(const TensorProgram& program, TensorBindings<const void> weights,
                        const ExecutionOptions& options) {
  ExecutionCatalog catalog(options);
  catalog.open_preparation(std::numeric_limits<std::size_t>::max());
  PreparedProgram prepared = catalog.prepare(program, weights);
  catalog.seal();
  return prepared;
}

}  // namespace roe
