#!/usr/bin/env bash
# run.sh BUILD_FOLDER [TARGET]... [-LIBFUZZER_FLAG]...; `./dev fuzz` calls this.
set -euo pipefail

fuzzer=$1/fuzzer
work=$1/fuzzing
targets=()
# With this many edges, the entropic schedule would take nine tenths of the time.
flags=(-max_total_time=600 -timeout=10 -max_len=32768 -entropic=0 -use_counters=0 -mutate_depth=3 -reload=0
  -close_fd_mask=3 -print_funcs=0 -report_slow_units=1000 -print_final_stats=1)
for argument in "${@:2}"; do
  if [[ $argument == -* ]]; then flags+=("$argument"); else targets+=("$argument"); fi
done
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <("$fuzzer")

# A crash leaves its temporary folder behind.
export TMPDIR=$work/tmp
mkdir -p "$TMPDIR" "$work/findings"
trap 'rm -rf "$TMPDIR"' EXIT

for target in "${targets[@]}"; do
  corpus=$work/corpus/$target
  mkdir -p "$corpus"
  [ -f "$corpus/seed_0" ] || "$fuzzer" --target="$target" --seed="$corpus"
  "$fuzzer" --target="$target" --findings="$work/findings" -artifact_prefix="$work/findings/$target-" \
    "${flags[@]}" "$corpus" || true
done

if [ -n "$(ls "$work/findings")" ]; then
  echo "These inputs in $work/findings show faults:" >&2
  ls "$work/findings" >&2
  exit 1
fi
