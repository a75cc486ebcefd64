#!/usr/bin/env bash
# usage: tunes.sh SCRIPT [BINARY [OPTION...]]
# Fails unless the build in SCRIPT trains to a gain without a warning, and then
# makes the very binary that was measured when it is run with the model.
set -euo pipefail
build="sh -e $1"
binary=${2-app}
shift "$(($# < 2 ? $# : 2))"

rm -f tuned.poset*
llvm-poset-train --build "$build" --exe "$binary" --objective=size --trials=8 \
  --no-explain -o tuned.poset --save-binary measured "$@" 2>&1 | tee train.log
grep -q ^improved train.log
if grep -e warning: -e 'not a recognized' train.log; then exit 1; fi
cp "$binary" untuned
eval "$(sed -n 's/^build with: //p' train.log)"
cmp "$binary" measured
if cmp -s "$binary" untuned; then exit 1; fi
