"""Times examples/embed_sentences.py beside transformers on PyTorch, and ONNX Runtime.

All three take the same token ids, in the same unsorted batches, and take turns. The sentences are
those of Python's built-in help, or the lines of --text. Working memory is the most that one batch
holds beyond the weights, by each library's own accounts.
"""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples"))
from embed_sentences import MODEL, Encoder

ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
TOLERANCE = 1e-4

Batch = list[list[int]]
Embedder = Callable[[Batch], Any]


def help_sentences() -> list[str]:
    """Prose alone, since a table or a listing would be one very long sentence."""
    text = " ".join(" ".join(topics[name].split()) for name in sorted(topics))
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", text)
    return [
        sentence for sentence in sentences if re.fullmatch(r"[A-Za-z0-9 ,.;:'\"()_-]+", sentence)
    ]


def pad(batch: Batch) -> dict[str, Any]:
    ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
    mask = np.zeros_like(ids)
    for row, tokens in enumerate(batch):
        ids[row, : len(tokens)] = tokens
        mask[row, : len(tokens)] = 1
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def pool(states: Any, mask: Any) -> Any:
    total = np.einsum("btw,bt->bw", states, mask.astype(np.float32))
    return total / np.linalg.norm(total, axis=1, keepdims=True)


def torch_embedder() -> Embedder:
    model = AutoModel.from_pretrained(MODEL, add_pooling_layer=False).eval()

    def embed(batch: Batch) -> Any:
        inputs = pad(batch)
        with torch.inference_mode():
            output = model(**{name: torch.from_numpy(value) for name, value in inputs.items()})
        return pool(output.last_hidden_state.numpy(), inputs["attention_mask"])

    return embed


def onnx_embedder() -> Embedder:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX_MODEL, "onnx/model.onnx"), options)

    def embed(batch: Batch) -> Any:
        inputs = pad(batch)
        return pool(session.run(None, inputs)[0], inputs["attention_mask"])

    return embed


def torch_peak(embed: Embedder, batch: Batch) -> int:
    with torch.profiler.profile(profile_memory=True) as profile:
        embed(batch)
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    return int(np.cumsum([e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())]).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="a file with a sentence on each line")
    parser.add_argument("--sentences", type=int, default=512)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    lines = arguments.text.read_text().splitlines() if arguments.text else help_sentences()

    encoder = Encoder()
    weights = encoder.device.memory_statistics().live
    tokens = [entry.ids for entry in encoder.tokenizer.encode_batch(lines[: arguments.sentences])]
    batches = [tokens[i : i + arguments.batch] for i in range(0, len(tokens), arguments.batch)]
    embedders = {
        "pdrt": encoder.embed_tokens,
        "PyTorch": torch_embedder(),
        "ONNX Runtime": onnx_embedder(),
    }
    seconds = dict.fromkeys(embedders, float("inf"))
    results = {}
    for _ in range(arguments.rounds):
        for name, embed in embedders.items():
            time.sleep(0.1)  # for the last one's threads to stop spinning
            start = time.perf_counter()
            results[name] = np.concatenate([embed(batch) for batch in batches])
            seconds[name] = min(seconds[name], time.perf_counter() - start)

    sizes = [pad(batch)["input_ids"].size for batch in batches]
    ours = encoder.device.memory_statistics().peak_live - weights
    theirs = torch_peak(embedders["PyTorch"], batches[int(np.argmax(sizes))])
    lengths = [len(entry) for entry in tokens]
    print(f"{len(tokens)} sentences of {min(lengths)} to {max(lengths)} tokens;", end=" ")
    print(f"padding makes them {sum(sizes) / sum(lengths):.2f} times as many")
    for name, best in seconds.items():
        print(f"{name:14} {best:7.3f} s  {best / seconds['pdrt']:5.2f}x")
    print(f"working memory: pdrt {ours / 2**20:.1f} MiB, PyTorch {theirs / 2**20:.1f} MiB")
    error = float(np.abs(results["pdrt"] - results["PyTorch"]).max())
    print(f"largest difference from transformers: {error:.1e}")
    return 0 if error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
