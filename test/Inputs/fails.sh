#!/bin/sh
# fails.sh TEXT COMMAND...
# Succeeds if COMMAND exits with 1 and says TEXT, without a stack dump.
text=$1
shift
said=$("$@" 2>&1)
status=$?
printf '%s\n' "$said"
case $said in
*"Stack dump"*) exit 1 ;;
*"$text"*) [ "$status" -eq 1 ] ;;
*) exit 1 ;;
esac
