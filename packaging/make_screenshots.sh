#!/usr/bin/env bash
# make_screenshots.sh FLATLENS OUT: follows the tutorials in the window, and takes their pictures.
# It needs an empty X display.
set -euo pipefail

flatlens=$(realpath "$1")
out=$(realpath "$2")
work=$(mktemp -d)
cp -r "$(dirname "$0")/../resources/samples" "$work"
cd "$work/samples"
openbox &
trap 'jobs -p | xargs kill; rm -rf "$work"' EXIT
timeout 60 sh -c 'until xdotool get_num_desktops; do sleep 0.2; done' &>/dev/null # the window manager is up

# Waits until two pictures in a row are the same.
settle() {
  local before='' now=none
  until [ "$now" = "$before" ]; do
    sleep 1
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
  xdotool windowsize --sync "$window" 1280 720 windowactivate --sync "$window" mousemove 0 0
  settle
}

press() {
  xdotool key "$@"
  settle
}

# choose COMMAND [FILE]: through the command palette.
choose() {
  xdotool key ctrl+shift+p sleep 0.5 type "$1"
  press Return
  [ $# -eq 1 ] || { xdotool type "$PWD/$2" && press Return; }
}

save() { convert "$work/shot.ppm" +dither -colors 255 -strip -quality 95 "PNG8:$out/$1.png"; }

quit() {
  kill "$program"
  wait "$program" || true
}

launch digits_int8.tflite
save look-summary
choose 'Feed Input' digit.png
press F5
save look-run
quit

launch digits_float.tflite
choose 'micro: TFLite'
choose 'Quantize on the Samples' digits
save quantize-draft
press alt+a
choose 'Evaluate on the Samples'
save quantize-evaluate
quit

launch digits_int8.tflite
choose 'micro: TFLite'
press ctrl+shift+m
save fit-arena
quit

launch digits_int8.tflite
choose 'micro: TFLite'
choose 'Feed Input' digits/seven/00.png
choose "Match a Device's Log" board.log
save disagree-match
quit

"$flatlens" quantize digits_float.tflite --weights 16 -o downloaded.tflite >/dev/null
launch downloaded.tflite
choose 'micro: TFLite'
save cure-summary
choose 'Adapt to'
save cure-preview
quit
