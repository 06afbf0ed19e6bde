"""examples/embed_sentences.py on a tiny random BERT, against the model written out in NumPy."""

import json
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "embed_sentences.py"
WORDS = ["?", "a", "dog", "runs", "cat", "sleeps"]
WIDTH, HEADS, WIDE, LAYERS, POSITIONS = 12, 3, 20, 2, 40
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "max_position_embeddings": POSITIONS,
    "layer_norm_eps": 1e-12,
}


def random_weights():
    shapes = {
        "embeddings.word_embeddings": (len(WORDS), WIDTH),
        "embeddings.position_embeddings": (POSITIONS, WIDTH),
        "embeddings.token_type_embeddings": (2, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
    }
    for layer in range(LAYERS):
        parts = {f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")}
        parts |= {"attention.output.dense": (WIDTH, WIDTH), "attention.output.LayerNorm": (WIDTH,)}
        parts |= {"intermediate.dense": (WIDE, WIDTH), "output.dense": (WIDTH, WIDE)}
        parts |= {"output.LayerNorm": (WIDTH,)}
        shapes |= {f"encoder.layer.{layer}.{name}": shape for name, shape in parts.items()}
    generator = np.random.default_rng(1)
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = generator.normal(0, 0.6, shape).astype(np.float32)
        weights[f"{name}.bias"] = generator.normal(0, 0.1, shape[0]).astype(np.float32)
    return weights


def reference(weights, ids):
    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    h = weights["embeddings.word_embeddings.weight"][ids].astype(np.float64)
    h += weights["embeddings.position_embeddings.weight"][: len(ids)]
    h = norm(h + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        q, k, v = (
            linear(h, f"{layer}.attention.self.{name}").reshape(len(ids), HEADS, -1)
            for name in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("ihd,jhd->hij", q, k) / math.sqrt(WIDTH // HEADS))
        context = np.einsum("hij,jhd->ihd", scores / scores.sum(2, keepdims=True), v)
        block = f"{layer}.attention.output"
        h = norm(linear(context.reshape(h.shape), f"{block}.dense") + h, block)
        wide = linear(h, f"{layer}.intermediate.dense")
        wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        h = norm(linear(wide, f"{layer}.output.dense") + h, f"{layer}.output")
    return h.mean(0) / np.linalg.norm(h.mean(0))


@pytest.mark.parametrize("lengths", [[1], [5, 1, 33, 2, 5], [POSITIONS + 9, 3]])
def test_each_sentence_is_embedded_as_if_alone(tmp_path, lengths):
    weights = random_weights()
    save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))

    generator = np.random.default_rng(2)
    sentences = [generator.integers(len(WORDS), size=length) for length in lengths]
    encoder = runpy.run_path(str(EXAMPLE))["Encoder"](str(tmp_path))
    actual = encoder.embed([" ".join(WORDS[i] for i in ids) for ids in sentences])
    expected = [reference(weights, ids[:POSITIONS]) for ids in sentences]
    np.testing.assert_allclose(actual, expected, atol=1e-5)
