"""Model families, their tokenizers and their token layouts. Nothing here imports torch."""
