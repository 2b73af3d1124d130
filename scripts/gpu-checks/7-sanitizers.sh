# A part of gpu-check: tests under compute-sanitizer, which needs a GPU.
# shellcheck shell=bash disable=SC2154,SC2034  # gpu-check sets the variables, and reads `family`.

# sanitize NAME FILTER [SLOW]: racecheck, which is a hundred times slower, leaves out the tests SLOW.
# Only shared memory matters to it, and the saturation kernels use that only within CUB.
sanitize() {
  for tool in memcheck initcheck racecheck; do
    local filter=$2
    [[ $tool != racecheck ]] || filter+=-${3:-}
    check "$1 $tool" 45 SUMMARY compute-sanitizer --tool $tool --error-exitcode 1 \
      "$bin/roe_tests" --gtest_filter="$filter"
  done
}

if [[ $backend == cuda ]]; then
  family=saturation
  sanitize saturation "$(printf '%s*/cuda:' DeviceMatcher.{Drops,Keeps,Sends,Builds} DeviceArithmetic.Floats \
    Resident.{Saturates,Closes} ResidentExtraction.Downloads)" '*.KeepsThePartial*:ResidentExtraction.*'
  family=tensors
  sanitize executor 'CudaExecutor.AgreesOnChosenCases'
fi
