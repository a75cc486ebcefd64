#!/bin/sh
# Answers each request with its own process id, or misbehaves as the request's
# command says. A word after "once" is a directory that it makes the first time.
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
  *'"cancel"'*) continue ;;
  *'"once","'*)
    marker=${line#*\"once\",\"}
    mkdir "${marker%%\"*}" 2> /dev/null || line=
    ;;
  esac
  case $line in
  *'"die"'*) exit 1 ;;
  *'"hang"'*) continue ;;
  *'"babble"'*) echo Welcome ;;
  *'"refuse"'*) echo "{\"id\":$id,\"error\":\"the disk is full\"}" ;;
  *) echo "{\"id\":$id,\"fault\":\"ok\",\"messages\":\"$$\",\"seconds\":0}" ;;
  esac
done
