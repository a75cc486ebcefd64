#!/bin/sh
# embed-bitcode.sh RESPONSE OBJCOPY COMPILER ARGUMENT...
# Compiles as asked, and again with the flags in RESPONSE. The second result is
# bitcode, and goes into a section of the first that only --fat-lto-objects reads.
set -eu
response=$1 objcopy=$2
shift 2
"$@"
previous='' object=''
for word; do
  if [ "$previous" = -o ]; then object=$word; fi
  previous=$word
done
case $object in *.o) ;; *) exit 0 ;; esac
trap 'rm -f "$object.bc"' EXIT
"$@" "@$response" -o "$object.bc"
"$objcopy" --add-section ".llvm.lto=$object.bc" --set-section-flags .llvm.lto=exclude,readonly "$object"
