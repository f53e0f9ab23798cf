#!/usr/bin/env bash
# Installs the wheel, the source package and the committed tree, each into a clean environment
# outside the checkout, and runs the main job there. Needs the real servers.
#
#   scripts/package.sh [wheel] [sdist] [git]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=$root/.venv/bin/python
export OLLAMA_HOST=${JOSTLE_TEST_OLLAMA:?run "scripts/servers.sh start && . .servers/env"}
unset PYTHONPATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The wheel holds exactly the package's tracked files: nothing missing, and no scratch.
check_contents() {
  diff <(git -C "$root/src" ls-files jostle | sort) \
    <("$python" -m zipfile --list dist/*.whl | awk 'NR > 1 && !/dist-info/ { print $1 }' | sort)
}

fails_with() {
  local message=$1 output
  shift
  if output=$("$@" 2>&1); then return 1; fi
  grep --fixed-strings -- "$message" <<< "$output"
}

try() {
  mkdir "$1" && cd "$1"
  "$python" -m venv --without-pip venv
  "$python" -m pip --python venv install --quiet --no-compile "$2"
  PATH=$PWD/venv/bin:$PATH
  set -x
  python -c 'from importlib.util import find_spec; assert not find_spec("torch")'
  test -f venv/lib/python*/site-packages/jostle/py.typed
  jostle --version
  jostle --help
  jostle --show-completion bash | grep _JOSTLE_COMPLETE
  test "$(_JOSTLE_COMPLETE=complete_bash COMP_WORDS='jostle au' COMP_CWORD=1 jostle)" = audit
  jostle check "How do I prune a pear tree?"
  jostle audit --model ollama/practice --family plain --family ordinary --limit 1 --max-tokens 8
  grep --count '<svg' jostle-audit/report.html
  fails_with 'pip install ".[local]"' jostle check Hello --model practice
  fails_with 'pip install ".[ray]"' jostle audit --model ollama/practice --ray auto
}

"$python" -m build --quiet --outdir dist "$root"
declare -A sources=(
  [wheel]=$(echo "$PWD"/dist/*.whl)
  [sdist]=$(echo "$PWD"/dist/*.tar.gz)
  [git]=git+file://$root
)
[ $# -gt 0 ] || set -- wheel sdist git

declare -A jobs
for kind; do
  (try "$kind" "${sources[$kind]}") > "$kind.log" 2>&1 &
  jobs[$kind]=$!
done

status=0
for kind; do
  if wait "${jobs[$kind]}"; then
    echo "ok      $kind"
  else
    cat "$kind.log" && echo "FAILED  $kind" && status=1
  fi
done
check_contents || { echo "FAILED  the wheel (>) differs from the tracked files (<)" && status=1; }
exit $status
