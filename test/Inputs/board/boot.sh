#!/bin/sh
# boot.sh IMAGE: runs it on a Cortex-M4, and fails unless it ends with 42.
timeout 20 qemu-system-arm -M mps2-an386 -display none -serial none \
  -monitor none -semihosting -kernel "$1"
status=$?
echo "status $status"
[ $status = 42 ]
