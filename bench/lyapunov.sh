#!/usr/bin/env bash
# Trains, exports and simulates every row of the tables in docs/lyapunov.md, and prints them as Markdown.
#
#   bench/lyapunov.sh [MNIST_FOLDER [RESULTS_FOLDER [ROW_PATTERN]]]
#
# MNIST_FOLDER defaults to $FXSIM_DATA_DIR/mnist. Weights that RESULTS_FOLDER already has are not trained again,
# so an interrupted run resumes. $FXSIM_BIN is the folder of the two programs. Needs jq.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
data=${1:-${FXSIM_DATA_DIR:?give the MNIST folder as an argument, or set FXSIM_DATA_DIR}/mnist}
results=${2:-$root/build/lyapunov}
pattern=${3:-}
bin=${FXSIM_BIN:-$root/build/bin}

command -v jq >/dev/null || { echo "jq is missing: apt-get install jq" >&2 && exit 2; }
mkdir -p "$results"

# report ROW WEIGHTS EXPORT_FLAGS...: one line of the table.
report() {
  local row=$results/$1 weights=$results/$2
  shift 2
  "$bin/fxquant" export lyapunov-vit --data "$data" --weights "$weights.safetensors" -o "$row.json" "$@" >&2
  "$bin/fxsim" run "$row.json" --json >"$row.run.json"
  local simulated trained overflow energy
  read -r simulated overflow energy < <(jq -r '[100 * .accuracy, 100 * .overflows.writeback / .writebacks,
    ([.hidden_states[1:][].max_energy] | max)] | @tsv' "$row.run.json")
  trained=$(jq '100 * .accuracy' "$weights.train.json")
  LC_ALL=C printf '| %s | %.2f%% | %.2f%% | %.6f%% | %.3f |\n' "${row##*/}" "$simulated" "$trained" "$overflow" "$energy"
}

# train WEIGHTS TRAIN_FLAGS...
train() {
  local weights=$results/$1
  shift
  [[ -s $weights.train.json ]] ||
    "$bin/fxquant" train lyapunov-vit --data "$data" -o "$weights.safetensors" --json "$@" >"$weights.train.json"
}

# qat ROW TRAIN_FLAGS...
qat() {
  [[ $1 =~ $pattern ]] || return 0
  train "$@"
  report "$1" "$1"
}

# ptq ROW EXPORT_FLAGS...: the float model, quantized by export.
ptq() {
  [[ $1 =~ $pattern ]] || return 0
  train float-before --float --projection before
  report "$1" float-before "${@:2}"
}

echo '| row | fxsim run | training | overflow | largest V |'
echo '|---|---|---|---|---|'
for seed in 1 2 3; do
  qat "tuned-after-seed$seed" --projection after --seed "$seed"
done
qat tuned-before --projection before
qat tuned-off --projection off
qat tuned-saturate --projection off --overflow saturate
for projection in off after before; do
  qat "plain-$projection" --recipe plain --projection "$projection"
done
qat plain-saturate --recipe plain --projection off --overflow saturate
for projection in off after; do
  qat "plain-narrow-$projection" --recipe plain --score-headroom 0 --projection "$projection"
  qat "unpenalized-$projection" --range-penalty 0 --score-headroom 3 --projection "$projection"
done
qat qat6-before --bits 6 --projection before
qat qat4-before --bits 4 --embedding-std 1 --projection before
for bits in 12 8 6; do
  ptq "ptq$bits-before" --bits "$bits"
  ptq "ptq$bits-headroom" --bits "$bits" --score-headroom 3
done
