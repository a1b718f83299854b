#!/usr/bin/env bash
# Builds fxsim, and prints its area model beside Yosys's area of the RTL. docs/synthesis.md gives the method.
set -euo pipefail

root=$(realpath "$(dirname "$(realpath "$0")")/..")
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"
install_packages synthesis python
"$root/tools/build.sh" --simulator >&2
nice python3 "$root/bench/synthesis.py" --fxsim "$root/build/bin/fxsim" --cache "$root/build/synthesis" "$@"
