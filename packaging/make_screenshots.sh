#!/usr/bin/env bash
# make_screenshots.sh FLATLENS OUT: takes the README's pictures of the samples. It needs an empty X display.
set -euo pipefail

flatlens=$(realpath "$1")
out=$(realpath "$2")
cd "$(dirname "$0")/../resources/samples"
work=$(mktemp -d)
openbox &
trap 'jobs -p | xargs kill; rm -rf "$work"' EXIT
timeout 60 sh -c 'until xdotool get_num_desktops; do sleep 0.2; done' &>/dev/null # the window manager is up

# Waits until two pictures in a row are the same.
settle() {
  local before='' now=none
  until [ "$now" = "$before" ]; do
    sleep 2
    before=$now
    import -silent -window "$window" "$work/shot.ppm"
    now=$(cksum <"$work/shot.ppm")
  done
}

# launch ARGUMENT...: with settings of its own, so that the user's do not show.
launch() {
  local home
  home=$(mktemp -d -p "$work")
  XDG_CONFIG_HOME=$home XDG_DATA_HOME=$home XDG_STATE_HOME=$home XDG_RUNTIME_DIR=$home QT_QPA_PLATFORM=xcb \
    "$flatlens" "$@" &
  program=$!
  window=$(timeout 60 xdotool search --sync --onlyvisible --pid "$program")
  xdotool windowsize --sync "$window" 1280 800 windowactivate --sync "$window" mousemove 0 0
  settle
}

# press KEYS TIMES
press() {
  xdotool key --repeat "$2" --repeat-delay 500 "$1"
  settle
}

save() {
  convert "$work/shot.ppm" +dither -colors 255 -strip -quality 95 "PNG8:$out/screenshot-$1.png"
  kill "$program"
  wait "$program" || true
}

launch digits_int8.tflite
xdotool key ctrl+f type conv
settle
press Return 2
save graph

launch running_sum_rnn.tflite
press F11 32
save debugger

launch diff --gui digits_float.tflite digits_int8.tflite --input digit.png
press ctrl+2 1
save comparison
