# A part of gpu-check: execution programs.
# shellcheck shell=bash disable=SC2154  # gpu-check sets the variables.

tensor_program() {
  "$bin/roe" compile "$data/examples/tensor/linear_attention.egg" -o "$work/program" &&
    python3 "$here/random_inputs.py" "$work/program" "$work/inputs" &&
    "$bin/roe" exec "$work/program" --inputs "$work/inputs" --outputs "$work/outputs" --device "$1" --repeat 200
}

if [[ $backend == cuda ]]; then
  check "executor tests" PASSED "$bin/roe_tests" --gtest_filter='CudaExecutor.*'
  sanitize executor 'CudaExecutor.AgreesOnChosenCases'
  check "tensor program on cuda" 'ms a run' tensor_program cuda
else
  check "executor tests" PASSED "$bin/roe_tests" --gtest_filter='CpuExecutor.*'
fi
check "tensor program on cpu" 'ms a run' tensor_program cpu
