#!/usr/bin/env bash
# Installs docmt into a new environment outside the checkout, and runs the four commands from there.
#
#   tests/installed.sh                    builds the wheel, by way of the sdist, and installs it under constraints.txt
#   tests/installed.sh PIP_ARGUMENT...    installs that instead, such as git+file://$PWD
#
# INSTALLER="uv pip" uses that in place of pip.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
unset PYTHONPATH

"${PYTHON:-python3}" -m venv "$place/venv"
export VIRTUAL_ENV=$place/venv PATH=$place/venv/bin:$PATH
installer=${INSTALLER:-python -m pip}
if [ $# = 0 ]; then
    $installer install --quiet build
    # From a copy, since the checkout's own build files could hide a file that is left out.
    mkdir "$place/source"
    cp -a "$checkout"/{docmt,ds_configs,pyproject.toml,README.md,LICENSE} "$place/source"
    # setuptools only warns about files that it may leave out.
    PYTHONWARNINGS=error::UserWarning python -m build --quiet --outdir "$place" "$place/source"
    set -- --constraint "$checkout/constraints.txt" "$place"/docmt-*.whl
fi
$installer install --quiet --no-compile "$@"
$installer list 2> /dev/null | grep -iE '^(docmt|torch|transformers|deepspeed|ctranslate2) '

cd "$place"
export XDG_CACHE_HOME=$place/cache
diff --recursive --brief --exclude __pycache__ "$checkout/docmt" venv/lib/python*/site-packages/docmt
cp -r "$checkout/examples" .
docmt prepare --out data --src en --tgt de --aux fr --model scratch:tiny \
    --train examples/train.jsonl --dev examples/dev.jsonl --test examples/test.jsonl
docmt train data --out run --max-updates 2
docmt translate run data/test.jsonl -o out.jsonl
docmt score out.jsonl --ref data/test.jsonl --html report.html
