#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "lowering/npy.h"
#include "lowering/program.h"

namespace roe {

/// One program, prepared on one device, with its arena.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual std::string_view device_name() const = 0;
  virtual void copy_in(std::size_t byte_offset, std::span<const float> values) = 0;
  virtual void copy_out(std::size_t byte_offset, std::span<float> values) = 0;

  /// Runs every node, and returns when they are done.
  virtual void run() = 0;
};

enum class ExecutionDevice : std::uint8_t { Auto, Cpu, Cuda };

/// `Auto` takes a GPU if one is usable. Throws `Error` if the device that is asked for is not.
std::unique_ptr<Executor> make_executor(const ExecutionProgram& program, ExecutionDevice device);

using NamedTensors = std::map<std::string, HostTensor>;

/// Copies in the constants, weights and inputs. Throws `Error` for a missing or misshapen one.
void bind_sources(Executor& executor, const ExecutionProgram& program, const NamedTensors& sources);

NamedTensors fetch_outputs(Executor& executor, const ExecutionProgram& program);

std::unique_ptr<Executor> make_cpu_executor(const ExecutionProgram& program);
std::unique_ptr<Executor> make_cuda_executor(const ExecutionProgram& program);

/// Why the CUDA executor cannot run here, or "" if it can. Starts CUDA.
std::string cuda_obstacle();

}  // namespace roe
