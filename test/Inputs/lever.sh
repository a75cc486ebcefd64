#!/bin/bash
# lever.sh LEVEL STATEMENT...: writes m.poset, a model of the stock pipeline after
# those statements of edit_model.py, and its flags to m.rsp.
set -eu
inputs=$(dirname "$0") level=$1
shift
[[ -e base$level.poset ]] ||
  llvm-poset-train "$inputs/sums.c" --trials=0 -j1 -o "base$level.poset" -- "$level" >/dev/null
python3 "$inputs/edit_model.py" "base$level.poset" m.poset "$@"
llvm-poset-train flags m.poset --format=rsp >m.rsp
