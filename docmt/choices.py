"""Names that users choose between, kept free of imports so that `--help` can list them at once."""

from typing import Literal

Context = Literal["none", "window", "chunk", "memory"]
MemoryAttention = Literal["sentence", "word", "sparse-soft", "sparse-sparse"]
MemorySide = Literal["encoder", "decoder"]
MemoryScope = Literal["both", "past"]
MemoryGate = Literal["closed", "open"]
ExportFormat = Literal["transformers", "ctranslate2"]
Quantization = Literal["int8", "float16", "bfloat16", "float32"]
EngineName = Literal["auto", "torch", "ctranslate2"]
MklTeacher = Literal["better", "both"]
Schedule = Literal["linear", "inverse-sqrt", "constant"]
Precision = Literal["fp32", "bf16", "fp16"]
Format = Literal["text", "tsv", "csv", "jsonl", "parquet", "xml", "sgml", "tags", "tmx"]
SignificanceTest = Literal["bootstrap", "randomisation"]
Grid = Literal["ablation", "memory"]
MarkupFormat = Literal["markdown", "mdx", "html", "srt", "vtt"]
InputFormat = Literal[Format, MarkupFormat]

DEFAULT_BEAM = 4
DEFAULT_MAX_TOKENS = 1_024
DEFAULT_MAX_RATIO = 6.0
