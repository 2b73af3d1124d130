# A part of gpu-check: whole saturations, beside the host on 1, 2 and 16 threads.
# shellcheck shell=bash disable=SC2154,SC2034  # gpu-check sets the variables, and reads `family`.

family=saturation
if [[ $backend == cuda ]]; then
  mapfile -t files < <(find "$workloads" -maxdepth 1 -name '*.egg' | sort)
  measure "whole saturations" 240 '^The device' python3 "$packed/device_speed.py" "$bin/roe" "${files[@]}"
else
  measure "whole saturations" 60 '^The device' python3 "$packed/device_speed.py" "$bin/roe" \
    --backend emulated --sums 6 8 --runs 1
fi
measure "matching, side by side" 20 '^[0-9]+ rows' \
  "$bin/roe" bench "$packed/examples/sums.egg" -j 0 --backend cpu --backend "$backend"
