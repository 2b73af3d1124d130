# A part of gpu-check: the device's answers beside the host's and the reference's.
# shellcheck shell=bash disable=SC2154  # gpu-check sets the variables.

for suite in DeviceMatcher DeviceArithmetic Resident Cards; do
  check "$suite tests" 90 'PASSED|FAILED' "$bin/roe_tests" --gtest_filter="$suite*/$backend"
done
