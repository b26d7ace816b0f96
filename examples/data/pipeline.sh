#!/bin/sh
# The steps of the `deploy` example, which ships the sample sales files as an archive.
# usage: pipeline.sh STEP [ARTIFACT], in a scratch directory
set -eu
step=$1 artifact=${2-}

case $step in
build) tar -cf "$artifact" -C "$(dirname "$0")" sales ;;
provision) mkdir staging ;;
unit-tests) tar -tf "$artifact" sales/january.csv ;;
integration-tests) tar -xf "$artifact" -C staging && diff -r "$(dirname "$0")/sales" staging/sales ;;
scan) if grep -q 'PRIVATE KEY' "$artifact"; then echo "a private key is in the archive"; exit 1; fi ;;
release) mkdir live && tar -xf "$artifact" -C live && echo "checksum and size: $(cksum <"$artifact")" ;;
tear-down) rm -rf staging ;;
*) echo "no such step: $step"; exit 2 ;;
esac
