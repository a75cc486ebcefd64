#!/bin/bash
# follow-guide.sh GUIDE.md LLVM_MAJOR TRIALS
# Runs the guide's shell blocks here, with that many trials for each time limit.
# If there is a clock.sh, what it prints takes the place of each time.
set -euo pipefail
# shellcheck disable=SC2016 # The backquotes are Markdown's.
sed -n '/^```sh$/,/^```$/{/^```/!p}' "$1" |
  sed -E "s/--time-limit=[0-9a-z]+/--trials=$3 --no-explain/; s/-19\b/-$2/g" > guide.sh
[[ ! -e clock.sh ]] ||
  sed -i -E "s/'\{exe\}[^']*/&; sh clock.sh {exe}/g; s/--no-explain/& --objective=metric/" guide.sh
grep -q llvm-poset-train guide.sh
bash -exo pipefail guide.sh
