#!/usr/bin/env bash
# Checks the format of every tracked file of C++, shell and Python, and lints those and the RTL. Any finding is
# an error.
set -euo pipefail

cd "$(dirname "$(realpath "$0")")/.."
source tools/packages.sh
install_packages simulator front_end lint
python_environment build/lint-venv ruff==0.17.8 mypy==2.5.0

# on_tracked PATHSPEC... -- COMMAND...: runs the command, as xargs does, on the tracked files that match.
on_tracked() {
  local pathspecs=()
  while [[ $1 != -- ]]; do pathspecs+=("$1") && shift; done
  shift
  echo "lint: $*"
  git ls-files -z -- "${pathspecs[@]}" | xargs --null --no-run-if-empty "$@"
}

on_tracked '*.cpp' '*.hpp' -- clang-format --dry-run -Werror
on_tracked '*.sh' .ci/run -- shellcheck --external-sources
on_tracked '*.py' -- build/lint-venv/bin/ruff format --check
on_tracked '*.py' -- build/lint-venv/bin/ruff check
on_tracked '*.py' ':!tests/' -- build/lint-venv/bin/mypy --strict
tools/lint_rtl.sh

# Clang cannot read GCC's precompiled headers, so it gets compile commands without them.
cmake --preset default -B build/lint --log-level=WARNING -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
# Headers are checked through the sources that include them. The count of warnings that clang-tidy prints is
# of those that it hid, in libraries.
on_tracked '*.cpp' -- --max-args=1 --max-procs="$(nproc)" clang-tidy -p build/lint --quiet 2>&1 |
  sed --unbuffered '/^[0-9]* warnings\? generated\.$/d'
