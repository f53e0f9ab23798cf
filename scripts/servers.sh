#!/usr/bin/env bash
# Real Ollama and llama.cpp on loopback, for the integration tests and the benchmarks.
#
#   scripts/servers.sh start && . .servers/env
#   scripts/servers.sh stop
#
# Ollama serves `practice` and `smol` (the same model without its rule); llama.cpp serves
# `practice`. Both come from conda-forge, so this needs micromamba. Run `make install` first.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=$root/.venv/bin/python
ollama_address=127.0.0.1:${OLLAMA_PORT:-21434}
llamacpp_port=${LLAMACPP_PORT:-21435}
threads=${SERVER_THREADS:-2}
mkdir -p "$root/.servers/home"
cd "$root/.servers"

ollama() {
  HOME=$PWD/home OLLAMA_HOST=$ollama_address OLLAMA_MODELS=$PWD/models OLLAMA_NO_CLOUD=1 \
    exec ollama/bin/ollama "$@"
}

wait_for() {
  curl --silent --fail --retry 60 --retry-delay 1 --retry-all-errors --output /dev/null "$1"
}

install() {
  # In one prefix the two programs' libraries clash.
  [ -x ollama/bin/ollama ] || micromamba create -qy -p ./ollama -c conda-forge "ollama=*=cpu*"
  [ -x llamacpp/bin/llama-server ] ||
    micromamba create -qy -p ./llamacpp -c conda-forge "llama.cpp=*=cpu*"
  "$python" "$root/training/practice/export.py" practice
  "$root/.venv/bin/hf" download --quiet HuggingFaceTB/SmolLM2-135M-Instruct --local-dir smol \
    --include '*.json' --include model.safetensors --include merges.txt > /dev/null
}

start() {
  install
  ollama serve > ollama.log 2>&1 &
  echo $! > ollama.pid
  wait_for "http://$ollama_address/api/version"
  for model in smol practice; do
    printf 'FROM ./%s\nPARAMETER num_thread %s\n' "$model" "$threads" > Modelfile
    (ollama create "$model" -q q8_0 -f Modelfile) > create.log 2>&1
  done
  weights=$( (ollama show practice --modelfile) | sed -n 's/^FROM //p')
  llamacpp/bin/llama-server -m "$weights" --alias practice -c 4096 -np 4 -t "$threads" \
    --host 127.0.0.1 --port "$llamacpp_port" > llamacpp.log 2>&1 &
  echo $! > llamacpp.pid
  wait_for "http://127.0.0.1:$llamacpp_port/health"
  printf 'export JOSTLE_TEST_OLLAMA=http://%s JOSTLE_TEST_LLAMACPP=http://127.0.0.1:%s\n' \
    "$ollama_address" "$llamacpp_port" > env
}

stop() {
  for pidfile in ollama.pid llamacpp.pid; do
    [ ! -f "$pidfile" ] || kill "$(cat "$pidfile")" || true
    rm -f "$pidfile"
  done
  rm -f env
}

case ${1:-} in
  start | stop) "$1" ;;
  *) echo "usage: $0 start|stop" >&2 && exit 2 ;;
esac
