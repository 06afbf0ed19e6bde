"""Embeds sentences with all-MiniLM-L6-v2, as one planned pdrt program over packed sequences.

The tokens of a batch lie end to end, and a LoD says where each sentence begins, so nothing is
padded or masked. Needs pdrt, numpy, huggingface_hub, safetensors and tokenizers.

    python embed_sentences.py "A dog runs." "A puppy is running." "Taxes are due in April."
"""

import argparse
import json
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import pdrt
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # the model's own setting; longer sentences are cut

NORMALISE = "c = s - row_mean(s); y = c * rsqrt(row_mean(c**2) + {epsilon}) * scale + shift"


def load_tokenizer(path: str, max_tokens: int) -> Any:
    """Cuts and never pads. Versions 0 and 1 of tokenizers share the JSON, but not the setters."""
    cut = {"max_length": max_tokens, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    settings = json.loads(Path(path).read_bytes()) | {"padding": None, "truncation": cut}
    tokenizer = Tokenizer.from_str(json.dumps(settings))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def record_attention(device: pdrt.Device, heads: int, width: int) -> pdrt.Program:
    """Self-attention within one sentence. Splitting the heads copies nothing."""
    program = pdrt.Program(device)
    program.input("q k v", "f32", f"length, {width}")
    program.persistent("out")
    for name in ("q", "k", "v", "out"):
        program.reshape(f"{name}.split", name, f"length, {heads}, {width // heads}")
        program.transpose(f"{name}.heads", f"{name}.split", (1, 0, 2))
    scale = (width // heads) ** -0.5
    program.matmul("scores", "q.heads", "k.heads", transpose_b=True, alpha=scale)
    program.expr("e = exp(scores - row_max(scores)); weights = e * (1 / row_sum(e))")
    program.matmul("out.heads", "weights", "v.heads")
    return program


class Encoder:
    def __init__(self, model: str = MODEL, device: pdrt.Device | None = None) -> None:
        """`model` is a BERT model's name on the Hugging Face Hub, or a folder of its files."""

        def path(name: str) -> str:
            return str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)

        self.config = json.loads(Path(path("config.json")).read_bytes())
        max_tokens = min(MAX_TOKENS, self.config["max_position_embeddings"])
        self.tokenizer = load_tokenizer(path("tokenizer.json"), max_tokens)
        self.device = device or pdrt.Device()
        self.scope = pdrt.Scope()
        self.program = pdrt.Program(self.device)
        for name, weight in load_file(path("model.safetensors")).items():
            # A linear layer's matrix is stored transposed; turning it once spares every product.
            is_linear = name.startswith("encoder.") and weight.ndim == 2
            self.scope[name] = pdrt.array(weight.T if is_linear else weight, self.device)
            self.program.persistent(name)
        self.record_model()

    def record_model(self) -> None:
        program = self.program
        width = self.config["hidden_size"]
        attention = record_attention(self.device, self.config["num_attention_heads"], width)
        program.input("ids positions", "i64", "tokens")
        program.gather("words", "embeddings.word_embeddings.weight", "ids")
        program.gather("places", "embeddings.position_embeddings.weight", "positions")
        program.slice_rows("kind", "embeddings.token_type_embeddings.weight", "0", "1")
        self.record_norm("s = words + kind + places", "embeddings", "")
        for layer in range(self.config["num_hidden_layers"]):
            self.record_layer(f"encoder.layer.{layer}", attention)
        program.pool("mean", "h", "ids", "mean")
        program.expr("embeddings = mean * rsqrt(row_sum(mean**2))")
        program.fetch("embeddings")

    def record_layer(self, layer: str, attention: pdrt.Program) -> None:
        program = self.program
        for name, part in (("q", "query"), ("k", "key"), ("v", "value")):
            program.matmul(name, "h", f"{layer}.attention.self.{part}.weight")
            program.expr("x += bias", f"x={name} bias={layer}.attention.self.{part}.bias")
        context = f"{layer}.context"
        program.variable(context, "f32", f"tokens, {self.config['hidden_size']}")
        program.for_each_sequence(attention, "ids", f"out={context}")
        self.record_residual(context, f"{layer}.attention.output")

        program.matmul("wide", "h", f"{layer}.intermediate.dense.weight")
        gelu = "a = wide + bias; wide = a * (0.5 + 0.5 * erf(a * sqrt(0.5)))"
        program.expr(gelu, f"bias={layer}.intermediate.dense.bias")
        self.record_residual("wide", f"{layer}.output")

    def record_residual(self, source: str, block: str) -> None:
        self.program.matmul("change", source, f"{block}.dense.weight")
        self.record_norm("s = change + bias + h", block, f"bias={block}.dense.bias")

    def record_norm(self, total: str, block: str, renames: str) -> None:
        """One pass adds up `s` and leaves its layer norm in a new `h`."""
        text = f"{total}; " + NORMALISE.format(epsilon=self.config["layer_norm_eps"])
        norm = f"{block}.LayerNorm"
        self.program.expr(text, f"y=h scale={norm}.weight shift={norm}.bias {renames}")

    def embed_tokens(self, sentences: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        lod = pdrt.Lod([list(accumulate(map(len, sentences), initial=0))])
        ids = pdrt.array(np.fromiter(chain(*sentences), np.int64), self.device)
        self.scope["ids"] = ids.with_lod(lod)
        self.scope["positions"] = lod.positions(pdrt.Vector(ids.size, "i64", self.device))
        self.program.run(self.scope)
        return self.scope["embeddings"].to_host().numpy()

    def embed(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """Gives a vector of length 1 for each sentence."""
        return self.embed_tokens([tokens.ids for tokens in self.tokenizer.encode_batch(sentences)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints how like the first each sentence is.")
    parser.add_argument("sentences", nargs="+")
    parser.add_argument("--model", default=MODEL, help="a name on the Hub, or a folder")
    arguments = parser.parse_args()
    embeddings = Encoder(arguments.model).embed(arguments.sentences)
    for sentence, similarity in zip(arguments.sentences, embeddings @ embeddings[0], strict=True):
        print(f"{similarity:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
