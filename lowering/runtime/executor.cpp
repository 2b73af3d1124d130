#include "lowering/runtime/executor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lowering/cpu/host_calls.h"
#include "lowering/program/program_json.h"
#include "support/content_hash.h"
#include "support/source.h"

namespace roe {
namespace {

bool reads_an_input(const ExecutionProgram& program, const ProgramNode& node) {
  return std::ranges::any_of(accesses_of(node), [&](const MemoryAccess& access) {
    return access.byte_offset < program.work_offset &&
           std::ranges::any_of(
               program.inputs,
               [&](const ExecutionProgram::Port& input) {
                 return access.overlaps({input.byte_offset, byte_count(input.shape)});
               });
  });
}

DeviceReusableExecutionCapture capture_of(const ExecutionProgram& program,
                                          const std::string& device) {
  DeviceReusableExecutionCapture capture{content_hash(program_to_json(program) + device),
                                         program.nodes.size()};
  for (std::size_t index = 0; index < program.nodes.size(); ++index) {
    if (runs_on_host(program.nodes[index])) {
      capture.eager_boundary_node_indices.push_back(index);
    } else if (reads_an_input(program, program.nodes[index])) {
      capture.binding_node_indices.push_back(index);
    }
  }
  return capture;
}

// The disjoint stretches of the arena that these nodes use and that a wave may change.
std::vector<MemoryAccess> changing_bytes(const ExecutionProgram& program, std::size_t begin,
                                         std::size_t end) {
  std::vector<MemoryAccess> all;
  for (std::size_t index = begin; index < end; ++index) {
    std::ranges::copy_if(
        accesses_of(program.nodes[index]), std::back_inserter(all),
        [&](const MemoryAccess& access) { return access.byte_offset >= program.wave_offset; });
  }
  return merged(std::move(all));
}

// Fills the bytes with the same made-up values each time, calls `run`, and hashes what it left.
std::uint64_t outcome_of(TensorDevice& device, const std::vector<MemoryAccess>& bytes,
                         const std::function<void()>& run) {
  constexpr std::size_t kPieceFloats = std::size_t{1} << 18;
  std::vector<float> piece;
  const auto for_pieces = [&](const auto& visit) {
    for (const MemoryAccess& access : bytes) {
      for (std::size_t at = access.byte_offset; at < access.end();
           at += piece.size() * sizeof(float)) {
        piece.resize(std::min(kPieceFloats, (access.end() - at) / sizeof(float)));
        visit(at);
      }
    }
  };
  for_pieces([&](std::size_t at) {
    for (std::size_t i = 0; i < piece.size(); ++i) {
      piece[i] = static_cast<float>((at + i) % 61 + 1) / 64;
    }
    device.copy_in(at, piece);
  });
  run();
  std::uint64_t hash = 0;
  for_pieces([&](std::size_t at) {
    device.copy_out(at, piece);
    hash = content_hash({reinterpret_cast<const char*>(piece.data()), piece.size() * sizeof(float)},
                        hash);
  });
  return hash;
}

}  // namespace

Executor::Ports::Ports(const std::vector<ExecutionProgram::Port>& ports, std::string_view kind)
    : ports_(ports), kind_(kind), bound_(ports.size()) {
  for (std::size_t i = 0; i < ports.size(); ++i) {
    indexes_[ports[i].name] = i;
  }
}

const ExecutionProgram::Port* Executor::Ports::find(std::string_view name, std::size_t size) const {
  const auto entry = indexes_.find(name);
  if (entry == indexes_.end()) {
    return nullptr;
  }
  const ExecutionProgram::Port& port = ports_[entry->second];
  if (size != element_count(port.shape)) {
    throw Error(fmt::format("the {} {} has shape {}, which is {} elements, but its buffer has {}",
                            kind_, abbreviate(quote(name)), to_string(port.shape),
                            element_count(port.shape), size));
  }
  return &port;
}

void Executor::Ports::copy_in(TensorBindings<const float> bindings, TensorDevice& device) {
  std::ranges::fill(bound_, nullptr);
  for (const auto& [name, values] : bindings.all()) {
    const ExecutionProgram::Port* port = find(name, values.size());
    if (port != nullptr &&
        std::exchange(bound_[to_size(port - ports_.data())], values.data()) != nullptr) {
      throw Error(fmt::format("the {} {} is given twice", kind_, abbreviate(quote(name))));
    }
  }
  if (const auto missing = std::ranges::find(bound_, nullptr); missing != bound_.end()) {
    const ExecutionProgram::Port& port = ports_[to_size(missing - bound_.begin())];
    throw Error(fmt::format("the {} {}, of shape {}, is missing", kind_,
                            abbreviate(quote(port.name)), to_string(port.shape)));
  }
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    device.copy_in(ports_[i].byte_offset, {bound_[i], element_count(ports_[i].shape)});
  }
}

Executor::Executor(TensorProgram program, std::unique_ptr<TensorDevice> device,
                   TensorBindings<const float> weights, unsigned threads)
    : program_(std::move(program)),
      plan_(program_.plan()),
      device_(std::move(device)),
      inputs_(plan_.inputs, "input"),
      outputs_(plan_.outputs, "output"),
      capture_(capture_of(plan_, device_->name())),
      host_calls_(plan_.total_nodes()) {
  device_->allocate(plan_);
  for (std::size_t index = 0; index < plan_.total_nodes(); ++index) {
    if (runs_on_host(plan_.node(index))) {
      host_calls_[index] =
          bind_host_node(plan_.node(index), program_.host_ops(), *device_, threads);
    } else if (index < plan_.nodes.size()) {
      if (stretches_.empty() || stretches_.back().end != index) {
        stretches_.push_back({index, index});
      }
      ++stretches_.back().end;
    }
  }
  Ports(plan_.weights, "weight").copy_in(weights, *device_);
  run_eagerly(plan_.nodes.size(), plan_.total_nodes());
}

void Executor::capture(std::size_t max_graphs) {
  std::size_t graphs = 0;
  for (Stretch& stretch : stretches_) {
    if (graphs == max_graphs) {
      stretch.reason = DeviceReusableGapReason::OverCapacity;
    } else {
      stretch.reason = DeviceReusableGapReason::CaptureRejected;
      stretch.recording = checked_recording(stretch);
      graphs += stretch.recording ? 1U : 0U;
    }
  }
}

// The run without recording comes first, since libraries set themselves up in ways that cannot be
// recorded.
std::unique_ptr<TensorDevice::Recording> Executor::checked_recording(const Stretch& stretch) {
  const std::vector<MemoryAccess> bytes = changing_bytes(plan_, stretch.begin, stretch.end);
  const std::uint64_t expected =
      outcome_of(*device_, bytes, [&] { run_eagerly(stretch.begin, stretch.end); });
  std::unique_ptr<TensorDevice::Recording> recording = device_->capture(stretch.begin, stretch.end);
  if (recording && outcome_of(*device_, bytes, [&] { recording->replay(); }) != expected) {
    recording.reset();
  }
  return recording;
}

void Executor::evict(std::size_t ordinal) {
  std::size_t segments = 0;
  for (Stretch& stretch : stretches_) {
    segments += published_ && stretch.recording ? 1U : 0U;
    if (segments > ordinal) {
      stretch.recording.reset();
      stretch.reason = DeviceReusableGapReason::Evicted;
      return;
    }
  }
  throw Error(fmt::format(
      "cannot evict segment {}: {}", ordinal,
      published_ ? fmt::format("the row has {} segments", segments) : "the catalog is not sealed"));
}

void Executor::run(TensorBindings<const float> inputs, TensorBindings<float> outputs) {
  for (const auto& [name, values] : outputs.all()) {
    if (outputs_.find(name, values.size()) == nullptr) {
      throw Error(fmt::format("the program has no output named {}", abbreviate(quote(name))));
    }
  }
  inputs_.copy_in(inputs, *device_);
  std::size_t next = 0;
  for (const Stretch& stretch : stretches_) {
    if (published_ && stretch.recording) {
      run_eagerly(std::exchange(next, stretch.end), stretch.begin);
      stretch.recording->replay();
    }
  }
  run_eagerly(next, plan_.nodes.size());
  for (const auto& [name, values] : outputs.all()) {
    device_->copy_out(outputs_.find(name, values.size())->byte_offset, values);
  }
}

void Executor::run_eagerly(std::size_t begin, std::size_t end) {
  for (std::size_t index = begin; index < end; ++index) {
    if (host_calls_[index]) {
      host_calls_[index]();
    } else {
      device_->launch(index);
    }
  }
}

void Executor::require_ready() const {
  const auto refuse = [](std::string_view why) {
    throw Error(fmt::format("determinism was required, but {}", why));
  };
  if (!published_) {
    refuse("the catalog is not sealed");
  }
  if (stretches_.empty()) {
    refuse("the program has no node for the device, and so no row");
  }
  for (const Stretch& stretch : stretches_) {
    if (!stretch.recording) {
      refuse(fmt::format("node {} is a gap ({})", stretch.begin, name_of(stretch.reason)));
    }
  }
}

std::optional<DeviceReusableExecutionProgram> Executor::row() const {
  if (!published_ || stretches_.empty()) {
    return std::nullopt;
  }
  std::vector<DeviceReusableSegment> segments;
  std::vector<std::size_t> bindings;
  std::vector<DeviceReusableGap> gaps;
  for (const Stretch& stretch : stretches_) {
    if (stretch.recording) {
      segments.push_back({segments.size(), stretch.begin, stretch.end});
    }
    for (std::size_t node = stretch.begin; node < stretch.end; ++node) {
      if (!stretch.recording) {
        gaps.push_back({node, stretch.reason});
      } else if (std::ranges::binary_search(capture_.binding_node_indices, node)) {
        bindings.push_back(node);
      }
    }
  }
  return DeviceReusableExecutionProgram(capture_, std::move(segments), std::move(bindings),
                                        std::move(gaps));
}

std::size_t Executor::resident_graphs() const {
  return to_size(std::ranges::count_if(
      stretches_, [](const Stretch& stretch) { return stretch.recording != nullptr; }));
}

}  // namespace roe
