# A part of gpu-check: matching and saturation on the device.
# shellcheck shell=bash disable=SC2154  # gpu-check sets the variables.

check "matcher tests" PASSED "$bin/roe_tests" --gtest_filter="DeviceMatcher.*/$backend"
check "saturation" . "$bin/roe" --backend "$backend" "$data/examples/sums.egg"
if [[ $backend == cuda ]]; then
  sanitize matcher 'DeviceMatcher.FindsEvery*/cuda:DeviceMatcher.RunsARule*/cuda'
fi
measure "matching, side by side" '^[0-9]+ rows' \
  "$bin/roe" bench "$data/examples/sums.egg" -j 0 --backend cpu --backend "$backend"
check "matching benchmarks" "^match/$backend" \
  "$bin/roe_bench" --benchmark_min_time=0.1 --benchmark_filter="^match/(cpu|$backend)/"
