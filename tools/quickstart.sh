#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: tools/quickstart.sh [FXSIM RUN ARGUMENT]...

Builds fxsim and fxquant, exports the trained transformer with Fashion-MNIST's test images, and simulates it.
The arguments go to "fxsim run": try --set array.rows=16. The trace and the results are in build/quickstart.
TEXT
}
if [[ ${1-} == -h || ${1-} == --help ]]; then usage && exit 0; fi

root=$(realpath "$(dirname "$(realpath "$0")")/..")
folder=$root/build/quickstart
trace=$folder/lyapunov-vit.json

"$root/tools/build.sh" >&2
"$root/build/bin/fxquant" export lyapunov-vit --data /usr/share/datasets/fashion-mnist \
  --weights "$root/workloads/weights/lyapunov-vit-fashion-mnist.safetensors" -o "$trace" >&2
"$root/build/bin/fxsim" run "$trace" -o "$folder" "$@"
