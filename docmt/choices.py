"""Names that users choose between, kept free of imports so that `--help` can list them at once."""

from typing import Literal

Context = Literal["none", "window", "chunk"]
Precision = Literal["fp32", "bf16", "fp16"]
Format = Literal["text", "tsv", "csv", "jsonl", "parquet", "xml", "sgml", "tags", "tmx"]

DEFAULT_BEAM = 4
