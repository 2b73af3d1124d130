#include "lowering/cpu/cpu_arena.h"
#include "lowering/cpu/vector_loops.h"
#include "lowering/device/tensor_device.h"

namespace roe {
namespace {

class CallList final : public TensorDevice::Recording {
 public:
  explicit CallList(std::span<const CpuCall> calls) : calls_(calls) {}

  void replay() override {
    for (const CpuCall& call : calls_) {
      call(0);
    }
  }

 private:
  std::span<const CpuCall> calls_;
};

class CpuTensorDevice final : public TensorDevice {
 public:
  explicit CpuTensorDevice(unsigned threads) : threads_(threads) {}

  std::string name() const override { return has_avx2() ? "cpu (avx2)" : "cpu"; }

  void allocate(const ExecutionProgram& program) override {
    arena_ = std::make_unique<CpuArena>(program.arena_bytes, threads_);
    const NodeCases bind{[&](const Kernel& kernel) { return bind_kernel(kernel, *arena_); },
                         [&](const Product& product) { return bind_product(product, *arena_); },
                         [&](const DeviceScan& scan) { return bind_scan(scan); },
                         [](const auto& /*host_node*/) { return CpuCall(); }};
    calls_.reserve(program.total_nodes());
    for (std::size_t index = 0; index < program.total_nodes(); ++index) {
      calls_.push_back(std::visit(bind, program.node(index)));
    }
  }

  void copy_in(std::size_t byte_offset, std::span<const float> values) override {
    std::ranges::copy(values, arena_->at(byte_offset));
  }

  void copy_out(std::size_t byte_offset, std::span<float> values) override {
    std::copy_n(arena_->at(byte_offset), values.size(), values.begin());
  }

  void launch(std::size_t index) override { calls_[index](0); }

  std::unique_ptr<Recording> capture(std::size_t begin, std::size_t end) override {
    return std::make_unique<CallList>(std::span(calls_).subspan(begin, end - begin));
  }

 private:
  CpuCall bind_scan(const DeviceScan& scan) {
    std::vector<CpuCall> body(scan.body.size());
    std::ranges::transform(scan.body, body.begin(),
                           [&](const BodyNode& node) { return arena_->bind(node, {}); });
    return [body = std::move(body), length = scan.length](std::size_t /*step*/) {
      for (std::size_t step = 0; step < length; ++step) {
        for (const CpuCall& call : body) {
          call(step);
        }
      }
    };
  }

  unsigned threads_;
  std::unique_ptr<CpuArena> arena_;
  std::vector<CpuCall> calls_;
};

}  // namespace

std::unique_ptr<TensorDevice> make_cpu_tensor_device(unsigned threads) {
  return std::make_unique<CpuTensorDevice>(threads);
}

}  // namespace roe
