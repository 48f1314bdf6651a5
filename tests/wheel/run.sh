#!/usr/bin/env bash
# run.sh VENV WHEEL [PYTEST ARGS]: installs the wheel in a new environment outside the checkout, and tests it there.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$1/bin/python" -m venv new
new/bin/pip install -q "$2"
[ "$(stat -c %s "$2")" -lt 25000000 ]
"$1/bin/auditwheel" show "$2" | grep -F "\"$(basename "${2##*-}" .whl)\"" >/dev/null
new/bin/python -c 'import flatlens; flatlens.Model.open(flatlens.SAMPLES / "digits_float.tflite").quantize()'

# Only now does it see pytest and LiteRT.
echo "$1"/lib/python3*/site-packages >"$(echo new/lib/python3*/site-packages)/oracles.pth"
new/bin/python -m pytest -q -p no:cacheprovider "$here" "${@:3}"

# What rests on the bundled Qt, Graphviz and ICU.
"$1/bin/pytest" -q -p no:cacheprovider -n "$(nproc)" --program "$work/new/bin/flatlens" \
  "$here"/../oracle/{test_export.py,test_language.py::test_ids_equal_those_of_tokenizers}
