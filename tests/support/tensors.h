#pragma once

#include "lowering/executor.h"
#include "support/property.h"

namespace roe::test {

/// A well-shaped program with broadcasting, batches, axes of size 1 and odd sizes, whose values
/// stay small enough for f32 to follow f64 closely.
TensorGraph random_tensor_graph(Choices& choices);

/// Values from -1 to 1 for each input and weight.
NamedTensors sources_for(const TensorGraph& graph);

/// Evaluates the graph element by element in f64.
NamedTensors reference_outputs(const TensorGraph& graph, const NamedTensors& sources);

/// Runs the program twice, to show that a run leaves its inputs as they were.
NamedTensors execute(const ExecutionProgram& program, const NamedTensors& sources,
                     ExecutionDevice device);

void expect_close(const NamedTensors& actual, const NamedTensors& expected);

}  // namespace roe::test
