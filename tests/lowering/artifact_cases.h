#pragma once

#include "lowering/artifact/artifact_emitter.h"
#include "lowering/lower/lower.h"
#include "support/tensor_cases.h"

namespace roe::test {

inline constexpr std::string_view kSmallNetwork = R"(
    (let $h (Tanh (Add (MatMul (Input "x" (vec-of 7 40)) (Weight "w" (vec-of 40 50)))
                       (Weight "b" (vec-of 50)))))
    (let $e (Exp (MatMul $h (Neg (Weight "v" (vec-of 50 20))))))
    (Output "p" (Div $e (ReduceSum $e 1))))";

inline constexpr std::string_view kSmallRecurrence = R"(
    (let $h (Carry (vec-of 5 36)))
    (let $drive (Step (MatMul (Input "xs" (vec-of 4 5 9)) (Weight "w" (vec-of 9 36)))))
    (let $gate (Tanh (Add $drive (MatMul $h (Weight "u" (vec-of 36 36))))))
    (let $next (Tanh (MatMul (Mul $gate $h) (Weight "v" (vec-of 36 36)))))
    (Output "y" (ReduceSum (Scan (Input "h" (vec-of 5 36)) (Sub $next $gate) 4 true) 0)))";

inline ExecutorCase case_of(std::string_view text) { return {tensor_graph(std::string(text))}; }

inline std::variant<CudaArtifact, NoArtifact> emitted(const ExecutorCase& of,
                                                      unsigned sites = 132) {
  return emit_cuda_artifact(lower(of.graph, ArenaUse::Separate),
                            {.sites = sites, .measure_registers = false});
}

/// The main form, and then any other. None for a program that has no artifact.
inline std::vector<CudaArtifact> forms_of(const ExecutorCase& of, unsigned sites = 132) {
  const auto outcome = emitted(of, sites);
  const auto* artifact = std::get_if<CudaArtifact>(&outcome);
  if (artifact == nullptr) {
    return {};
  }
  return artifact->general ? std::vector{*artifact, *artifact->general} : std::vector{*artifact};
}

/// Programs that take each way of multiplying and of placing tensors.
inline std::vector<ExecutorCase> artifact_cases() {
  return {case_of(kSmallNetwork), case_of(kSmallRecurrence),
          // Long sums, which overrun the ring of operands, and both sides transposed.
          case_of(R"((Output "y" (MatMul (Transpose (Input "a" (vec-of 301 3)) (vec-of 1 0))
                                         (Transpose (Input "b" (vec-of 5 301)) (vec-of 1 0)))))"),
          // Large tiles with ragged edges, a broadcast batch, and over 48 KiB of shared memory.
          case_of(R"((Output "y" (ReduceMax (MatMul (Input "a" (vec-of 2 1 67 3))
                                                    (Input "b" (vec-of 3 3 61))) 3)))"),
          // A `Step` source that is too large for shared memory.
          case_of(R"((let $xs (Exp (Add (Input "a" (vec-of 2 200 1)) (Input "b" (vec-of 150)))))
                     (let $next (Add (Carry (vec-of 1 1)) (Slice (Slice (Step $xs) 0 7 8) 1 9 10)))
                     (Output "y" (Scan (Input "h" (vec-of 1 1)) $next 2 false)))"),
          // No wave at all, a loop in the preparation, and an output that is an input.
          case_of(R"((let $w (Weight "w" (vec-of 6 6))) (Output "x" (Input "x" (vec-of 3)))
                     (Output "y" (Scan $w (Tanh (MatMul (Carry (vec-of 6 6)) $w)) 3 false)))")};
}

}  // namespace roe::test
