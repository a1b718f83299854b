#!/usr/bin/env bash
# Runs the studies of docs/spiking-zoo.md, and prints their tables as Markdown. An interrupted run resumes.
#
#   bench/spiking_zoo.sh [MNIST_FOLDER [RESULTS_FOLDER]] [--study NAME]...
#
# `--help` has the rest. Needs Python 3.11, and no packages.
exec python3 "$(dirname "$(realpath "$0")")/spiking_zoo.py" "$@"
