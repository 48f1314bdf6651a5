#!/usr/bin/env bash
# install_test.sh BUILD: installs, moves the installed folder, and uses the program and the library from there.
set -euxo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/first" >/dev/null
prefix="$work/moved é"
mv "$work/first" "$prefix"
cd "$work"
PATH=$prefix/bin:$PATH
samples=$prefix/share/flatlens/samples

# The layout does without a worker that fails, so listen to its answers.
worker=$(find "$prefix" -name flatlens-layout)
mv "$worker" "$worker.real"
printf '#!/bin/sh\n"%s" | tee -a "%s"\n' "$worker.real" "$work/answers" >"$worker"
chmod +x "$worker"
flatlens export "$samples" --format svg -o graphs
grep -q CONV_2D graphs/digits_int8.svg
test -s answers

cmake -S "$prefix/share/doc/flatlens/example" -B example -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build example
example/classify "$samples/digits_int8.tflite" "$samples/digit.png" copy.tflite >said
grep -qx 'class 7' said
flatlens info copy.tflite | grep pixels

nm -DC --defined-only "$(find "$prefix" -name libflatlens.so)" >symbols
test "$(grep -vc ' flatlens::api::' symbols)" = 0
