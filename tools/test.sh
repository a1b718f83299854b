#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: tools/test.sh [--simulator] [-DNAME=VALUE]... [CTEST ARGUMENT]...

Builds everything and runs the tests, one a core. --simulator and -DNAME=VALUE go to tools/build.sh, and
the other arguments to CTest: "tools/test.sh -R energy" runs the tests whose names hold "energy".
TEXT
}

for_build=()
for_ctest=()
for argument in "$@"; do
  case $argument in
    --simulator | -D*=*) for_build+=("$argument") ;;
    -h | --help) usage && exit 0 ;;
    *) for_ctest+=("$argument") ;;
  esac
done

root=$(dirname "$(realpath "$0")")/..
"$root/tools/build.sh" --tests "${for_build[@]}"
ctest --test-dir "$root/build" --parallel "$(nproc)" --output-on-failure --no-tests=error "${for_ctest[@]}"
