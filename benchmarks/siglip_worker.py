"""Runs in SigLIP's own environment: a job as JSON on standard input, cosines as JSON out."""

import json
import sys
import time

import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

NAME = "google/siglip2-base-patch16-224"


def pixels(path: str) -> torch.Tensor:
    """The model's own preprocessing: a bilinear squeeze to 224 × 224, scaled to ±1."""
    picture = Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR)
    values = torch.frombuffer(bytearray(picture.tobytes()), dtype=torch.uint8)
    return values.view(224, 224, 3).permute(2, 0, 1) / 127.5 - 1


@torch.inference_mode()
def main() -> None:
    job = json.load(sys.stdin)
    model, tokenizer = AutoModel.from_pretrained(NAME).eval(), AutoTokenizer.from_pretrained(NAME)
    start = time.perf_counter()
    batches = (job["pictures"][n : n + 8] for n in range(0, len(job["pictures"]), 8))
    pictures = [model.vision_model(torch.stack([*map(pixels, b)])).pooler_output for b in batches]
    rate = len(job["pictures"]) / (time.perf_counter() - start)
    lower = [text.lower() for text in job["texts"]]
    ids = tokenizer(
        lower, padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )
    texts = [model.text_model(batch).pooler_output for batch in ids["input_ids"].split(32)]
    texts, pictures = (torch.nn.functional.normalize(torch.cat(each)) for each in (texts, pictures))
    json.dump({"rate": rate, "cosines": (texts @ pictures.T).tolist()}, sys.stdout)


if __name__ == "__main__":
    main()
