# A part of gpu-check: the circuit example must write the same file on the device as on the host.
# shellcheck shell=bash disable=SC2154,SC2034  # gpu-check sets the variables, and reads `family`.

family=saturation
optimize_on_both() {
  "$bin/example_circuit" "$1" "$work/cpu.aig" --backend cpu &
  "$bin/example_circuit" "$1" "$work/$backend.aig" --backend "$backend" && wait $! &&
    cmp "$work/cpu.aig" "$work/$backend.aig" && cp "$work/$backend.aig" "$2"
}
export -f optimize_on_both

# The results go with the logs, so that an equivalence checker elsewhere can read them.
while read -r file; do
  check "$(basename "$file" .aig) circuit" 60 'gates|differ' \
    bash -c 'optimize_on_both "$@"' - "$file" "$logs/$(basename "$file")"
done < <(find "$workloads" -name '*.aig' | sort)
