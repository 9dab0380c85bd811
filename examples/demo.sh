#!/usr/bin/env bash
# Fine-tunes t5-small with TPD+MKL on the example corpus, and scores held-out documents before and after.
set -euo pipefail
examples=$(dirname "$0")
out=${1:-demo}
model=google-t5/t5-small

docmt prepare --out "$out/data" --src en --tgt de --aux fr --model $model \
    --train "$examples/train.jsonl" --dev "$examples/dev.jsonl" --test "$examples/test.jsonl"
docmt translate $model "$out/data/test.jsonl" --src en --tgt de -o "$out/before.jsonl"
docmt train "$out/data" --out "$out/run" --epochs 6
docmt translate "$out/run" "$out/data/test.jsonl" -o "$out/after.jsonl"
docmt score "$out/before.jsonl" "$out/after.jsonl" --ref "$out/data/test.jsonl" --tgt de
