"""Embeds the texts in a JSON file with fastembed, and prints the seconds that each size of batch takes.

The model is the default embedder's ONNX export. Importing fastembed and loading the model are not timed.
"""

import json
import sys
import time
from pathlib import Path

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256


def seconds(model: TextEmbedding, texts: list[str], batch_size: int) -> float:
    start = time.perf_counter()
    for _ in model.embed(texts, batch_size=batch_size):
        pass
    return time.perf_counter() - start


texts = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=MODEL), dim=384)
model = TextEmbedding(MODEL, cache_dir=sys.argv[2])
model.model.tokenizer.enable_truncation(MOST_TOKENS)
print(f"fastembed, as it comes: {seconds(model, texts, 256):.1f} s")
# It pads each batch to its longest text, so this is its best case.
print(f"fastembed, sorted by length in batches of 8: {seconds(model, sorted(texts, key=len), 8):.1f} s")
