#!/bin/sh
# isolate.sh SCRIPT [ARGUMENT...]
# Runs a bash script with a network of its own, which has only loopback. Whatever
# it starts ends with it.
exec unshare --net --pid --fork --kill-child --mount-proc sh -c '
  ip link set lo up
  # Name look-up wants an address other than 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo
  bash -ex "$@"' sh "$@"
