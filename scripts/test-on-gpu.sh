#!/bin/bash
# Builds pdrt and tests and measures it on a real GPU, offline. See docs/gpu.md.
set -euo pipefail

usage() {
  cat <<'END'
Usage: test-on-gpu.sh [OPTION...] [STEP...]
       test-on-gpu.sh --gather FOLDER

Steps, all by default: build check sanitizer tests same-bits train benchmarks
  --backend NAME         cuda (the default) or hip, with :INDEX for another device than the first
  --dependencies FOLDER  take the libraries and the data set from a folder made by --gather
  --output FOLDER        where each step's log goes (default build/gpu/report)
  --quick                a few training steps and tiny benchmarks, to try out the script
  --gather FOLDER        on a Debian machine that builds pdrt, copy what another machine lacks

The exit status is 0 if no step failed, 1 if one did, and 2 for bad usage.
END
}

root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build/gpu
output=$build/report
backend=cuda
python=${PYTHON:-python3}
data=usr/share/datasets/fashion-mnist
dependencies=
quick=
steps=()
readonly SKIPPED=77

gather() {
  local packages=(dataset-fashion-mnist libcmocka-dev libcmocka0 libcsv-dev libcsv3 libgmp-dev
    libgmp10 libinih-dev libinih1 libjansson-dev libjansson4 libmpfr-dev libmpfr6 libpkgconf3
    librandom123-dev libsleef-dev libsleef3 libxxhash-dev pkgconf-bin uthash-dev zlib1g zlib1g-dev)
  local files file
  files=$(dpkg --listfiles "${packages[@]}" |
    grep -E "^/($data|(usr/)?lib|usr/(bin|include))/" | grep -v '\.a$')
  mkdir -p "$1"
  while read -r file; do
    if [[ -f $file ]]; then cp --dereference --parents "$file" "$1"; fi
  done <<<"$files"
}

use_dependencies() {
  local libraries
  libraries=$dependencies/usr/lib/$(uname -m)-linux-gnu:$dependencies/lib/$(uname -m)-linux-gnu
  export CMAKE_PREFIX_PATH=$dependencies/usr PKG_CONFIG=$dependencies/usr/bin/pkgconf
  export PKG_CONFIG_SYSROOT_DIR=$dependencies PKG_CONFIG_LIBDIR=${libraries%%:*}/pkgconfig
  C_INCLUDE_PATH=$dependencies/usr/include:$dependencies/usr/include/$(uname -m)-linux-gnu
  export C_INCLUDE_PATH LIBRARY_PATH=$libraries
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries
}

train() {
  "$build/bin/pdrt-train" --data "$dependencies/$data" --json "$@"
}

# Trains on the CPU and on the GPU, and compares the weights.
train_both() {
  local on_cpu on_gpu pattern='"weights_hash": *"?[0-9a-fx]+'
  on_cpu=$(PDRT_BACKEND=cpu train "$@")
  on_gpu=$(train "$@")
  printf '%s\n' "$on_cpu" "$on_gpu"
  on_cpu=$(grep -oE "$pattern" <<<"$on_cpu")
  [[ $on_cpu == "$(grep -oE "$pattern" <<<"$on_gpu")" ]]
}

skip() {
  echo "$1"
  exit "$SKIPPED"
}

step_build() {
  cmake -S "$root" -B "$build" -DCMAKE_BUILD_TYPE=Release -DPDRT_BUILD_TESTS=ON \
    -DPDRT_BUILD_BENCHMARKS=ON -DPDRT_TEST_GPU="$backend"
  cmake --build "$build" --parallel "$(nproc)"
}

step_check() {
  "$build/bin/pdrt" info
  "$build/bin/pdrt" check
  if [[ $backend == cuda* && -x $build/examples/host_kernel/host_kernel ]]; then
    "$build/examples/host_kernel/host_kernel" | grep '= 166167000$'
  fi
}

# The checks run in child processes, and some make calls that are meant to fail.
step_sanitizer() {
  if [[ $backend != cuda* ]] || ! command -v compute-sanitizer; then skip "no compute-sanitizer"; fi
  local sanitize=(compute-sanitizer --target-processes all --error-exitcode 1) tool
  "${sanitize[@]}" --report-api-errors no "$build/bin/pdrt" check --timeout 600
  for tool in racecheck synccheck; do
    "${sanitize[@]}" --tool "$tool" "$build/bin/pdrt" check --timeout 600 row segment index matmul
  done
}

step_tests() {
  ctest --test-dir "$build" --tests-regex '\.gpu$' --no-tests=error --output-on-failure
}

step_same_bits() {
  train_both --steps 3
}

step_train() {
  if [[ $quick ]]; then train_both --steps 5; else train_both; fi
}

step_benchmarks() {
  if ! "$python" -c 'import torch; assert torch.cuda.is_available()'; then
    skip "$python has no PyTorch that sees a GPU; set PYTHON"
  fi
  "$python" "$root/bench/gpu_vectors.py" "$build/bench/bench_gpu_vectors" ${quick:+--quick}
  "$python" "$root/bench/train.py" --device cuda --program "$build/bin/pdrt-train" \
    --data "$dependencies/$data"
}

# Runs every step, whatever became of those before, unless it was the build.
run_steps() {
  local step status verdict failed=0
  for step in "${steps[@]}"; do
    SECONDS=0
    set +e
    (
      set -e
      "step_${step/-/_}"
    ) >"$output/$step.log" 2>&1
    status=$?
    set -e
    case $status in
      0) verdict=passed ;;
      "$SKIPPED") verdict="skipped: $(tail -n 1 "$output/$step.log")" ;;
      *) verdict=FAILED failed=1 && tail -n 20 "$output/$step.log" ;;
    esac
    printf '%-12s %4d s  %s\n' "$step" "$SECONDS" "$verdict"
    if [[ $step == build && $failed == 1 ]]; then break; fi
  done
  return "$failed"
}

while (($#)); do
  case $1:${2-} in
    --backend:?*) backend=$2 && shift ;;
    --dependencies:?*) dependencies=$(realpath -e "$2") || exit 2 && shift ;;
    --output:?*) output=$2 && shift ;;
    --quick:*) quick=yes ;;
    --gather:?*) gather "$2"; exit ;;
    --help:*) usage; exit ;;
    *)
      if ! declare -F "step_${1/-/_}" >/dev/null; then usage >&2 && exit 2; fi
      steps+=("$1")
      ;;
  esac
  shift
done
if ((${#steps[@]} == 0)); then steps=(build check sanitizer tests same-bits train benchmarks); fi
if [[ $dependencies ]]; then use_dependencies; fi

mkdir -p "$output"
export PDRT_BACKEND=$backend PDRT_CACHE_DIR=$build/kernel-cache
echo "Logs are in $output"
run_steps
