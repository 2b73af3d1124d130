#include "roe/lowering/tensor_program.h"

#include <fmt/core.h>

#include "lowering/program/cost.h"
#include "lowering/program/program_json.h"
#include "roe/egraph/error.h"
#include "support/files.h"

namespace roe {
namespace {

std::vector<TensorSpec> specs_of(const std::vector<ExecutionProgram::Port>& ports) {
  return {ports.begin(), ports.end()};
}

}  // namespace

TensorProgram::TensorProgram(ExecutionProgram&& plan, HostOps host_ops)
    : plan_(std::make_shared<ExecutionProgram>(std::move(plan))),
      host_ops_(std::make_shared<HostOps>(std::move(host_ops))) {}

TensorProgram TensorProgram::load(const std::filesystem::path& folder, HostOps host_ops) {
  constexpr std::size_t kMostProgramBytes = std::size_t{1} << 30;
  const std::filesystem::path path = folder / "program.json";
  const std::string text = read_file(path, kMostProgramBytes);
  try {
    return from_json(text, std::move(host_ops));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load `{}`: {}", path.string(), error.cause()));
  }
}

TensorProgram TensorProgram::from_json(std::string_view text, HostOps host_ops) {
  ExecutionProgram plan = program_from_json(text, host_ops);
  return {std::move(plan), std::move(host_ops)};
}

std::string TensorProgram::to_json() const { return program_to_json(*plan_); }

std::vector<TensorSpec> TensorProgram::inputs() const { return specs_of(plan_->inputs); }
std::vector<TensorSpec> TensorProgram::weights() const { return specs_of(plan_->weights); }
std::vector<TensorSpec> TensorProgram::outputs() const { return specs_of(plan_->outputs); }

std::size_t TensorProgram::arena_bytes() const { return plan_->arena_bytes; }
Work TensorProgram::work() const { return work_of(plan_->nodes); }
std::size_t TensorProgram::node_count() const { return plan_->nodes.size(); }

const HostOpDesc* TensorProgram::host_op_at(std::size_t node_index) const {
  return node_index < node_count() ? std::get_if<HostOpDesc>(&plan_->nodes[node_index]) : nullptr;
}

const ScanHostDesc* TensorProgram::host_scan_at(std::size_t node_index) const {
  return node_index < node_count() ? std::get_if<ScanHostDesc>(&plan_->nodes[node_index]) : nullptr;
}

}  // namespace roe
