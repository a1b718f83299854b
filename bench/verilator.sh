#!/usr/bin/env bash
# Builds fxsim, and times its cycle engine beside Verilator. docs/speed.md gives the method.
set -euo pipefail

root=$(realpath "$(dirname "$(realpath "$0")")/..")
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"
"$root/tools/build.sh" --simulator >&2
install_packages cosim python
python3 "$root/bench/verilator.py" --fxsim "$root/build/bin/fxsim" "$@"
