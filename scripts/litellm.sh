#!/usr/bin/env bash
# Installs the real LiteLLM proxy, for the test of its guardrail hook and for the benchmark.
# It pins many packages, so it gets an environment of its own.
set -euo pipefail

environment=$(cd "$(dirname "$0")/.." && pwd)/.servers/litellm
if [ ! -x "$environment/bin/litellm" ]; then
  "${PYTHON:-python3}" -m venv "$environment"
  "$environment/bin/pip" install --quiet --no-compile "litellm[proxy]"
fi
