# A part of gpu-check: execution programs.
# shellcheck shell=bash disable=SC2154,SC2034  # gpu-check sets the variables, and reads `family`.

family=tensors

# tensor_program NAME DEVICE FLAG...: times an example.
tensor_program() {
  local folder=$work/tensors/$1
  "$bin/roe" compile "$packed/examples/tensor/$1.egg" -o "$folder/program" --estimate-registers --fast-math &&
    python3 "$packed/random_inputs.py" "$folder/program" "$folder/inputs" &&
    "$bin/roe" exec "$folder/program" --inputs "$folder/inputs" \
      --outputs "$folder/$2" --device "$2" --repeat 200 "${@:3}"
}

# onnx_model NAME DEVICE: times a model, and compares its outputs with NumPy's.
onnx_model() {
  local model=$packed/models/$1 outputs=$work/models/$1 timing
  timing=$("$bin/roe" exec "$model/program" --inputs "$model/inputs" \
    --outputs "$outputs" --device "$2" --repeat 200 --deterministic) &&
    printf '%s, ' "${timing%% on *}" &&
    python3 -B "$packed/check_outputs.py" "$outputs" "$model/expected"
}
export -f tensor_program onnx_model

if [[ $backend == cuda ]]; then
  check "tensor results" 90 'PASSED|FAILED' "$bin/roe_tests" --gtest_filter='CudaExecutor.*'
fi
for example in linear_attention encoder_layer reservoir; do
  check "$example replay" 20 'ms a wave' bash -c 'tensor_program "$@"' - $example "$tensor_device" --deterministic
  check "$example eager" 20 'ms a wave' bash -c 'tensor_program "$@"' - $example "$tensor_device" --max-graphs 0
  check "$example on the CPU" 20 'ms a wave' bash -c 'tensor_program "$@"' - $example cpu
done
for model in language image; do
  check "ONNX $model model" 30 'ms a wave' bash -c 'onnx_model "$@"' - $model "$tensor_device"
done
measure "replay beside eager" 30 '^tensor_wave' \
  "$bin/roe_bench" --benchmark_min_time=0.1 --benchmark_filter="^tensor_wave/$tensor_device/"
