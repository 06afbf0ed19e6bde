"""Times one epoch of pdrt-train beside the same job in PyTorch with fused Adam.

The two take turns, on the same number of threads. Each PyTorch epoch runs in a process of its own,
after an untimed epoch to warm it up; pdrt-train gets no warm-up. Loading data is not timed.
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BATCH = 64


def read_idx(path: Path, header_bytes: int) -> Any:
    import torch

    contents = bytearray(gzip.decompress(path.read_bytes()))
    return torch.frombuffer(contents, dtype=torch.uint8, offset=header_bytes)


def load(folder: Path, part: str, device: str) -> tuple[Any, Any]:
    """PyTorch gets its images as floats, ready to use, where pdrt converts each batch."""
    images = read_idx(folder / f"{part}-images-idx3-ubyte.gz", 16).view(-1, 784)
    labels = read_idx(folder / f"{part}-labels-idx1-ubyte.gz", 8)
    return ((images.float() - 73) / 255).to(device), labels.long().to(device)


def torch_epoch(images: Any, labels: Any) -> tuple[Any, float]:
    import torch
    from torch import nn

    layers = [nn.Linear(784, 256), nn.Linear(256, 128), nn.Linear(128, 10)]
    for layer in layers:
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)
    model = nn.Sequential(layers[0], nn.GELU("tanh"), layers[1], nn.GELU("tanh"), layers[2])
    model.to(images.device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.001, fused=True)

    start = time.perf_counter()
    for ids in torch.randperm(len(images), device=images.device).split(BATCH):
        scores = model(images.index_select(0, ids))
        loss = nn.functional.cross_entropy(scores, labels.index_select(0, ids))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    loss.item()
    return model, time.perf_counter() - start


def run_torch(folder: Path, device: str, seed: int) -> dict[str, Any]:
    import torch

    torch.manual_seed(seed)
    images, labels = load(folder, "train", device)
    torch_epoch(images, labels)
    model, seconds = torch_epoch(images, labels)
    images, labels = load(folder, "t10k", device)
    accuracy = (model(images).argmax(1) == labels).float().mean().item()
    return {"seconds_per_epoch": seconds, "accuracy": accuracy, "version": torch.__version__}


def peer_environment() -> dict[str, str]:
    """Holds PyTorch to pdrt's threads and instruction set."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    if "PDRT_THREADS" in environment:
        environment["OMP_NUM_THREADS"] = environment["PDRT_THREADS"]
    if environment.get("PDRT_CPU_ISA") == "avx2":
        environment["ATEN_CPU_CAPABILITY"] = "avx2"
        environment["MKL_ENABLE_INSTRUCTIONS"] = environment["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    return environment


def run_json(command: list[str], environment: dict[str, str]) -> Any:
    return json.loads(subprocess.check_output(command, env=environment))


def report(name: str, runs: list[Any]) -> tuple[float, float]:
    seconds = [run["seconds_per_epoch"] for run in runs]
    accuracy = statistics.mean(run["accuracy"] for run in runs)
    best, median = min(seconds), statistics.median(seconds)
    print(f"{name:24} {best:8.3f} {median:8.3f} {accuracy:10.2%}")
    return best, median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/bin/pdrt-train")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--peer-seed", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer_seed is not None:
        print(json.dumps(run_torch(arguments.data, arguments.device, arguments.peer_seed)))
        return

    data = f"--data={arguments.data}"
    ours, theirs = [], []
    for seed in range(arguments.rounds):
        command = [str(arguments.program), "--json", data, f"--seed={seed}"]
        ours.append(run_json(command, {**os.environ, "PDRT_BACKEND": arguments.device}))
        command = [sys.executable, __file__, data, f"--device={arguments.device}"]
        theirs.append(run_json([*command, f"--peer-seed={seed}"], peer_environment()))

    print(f"{'seconds an epoch':24} {'best':>8} {'median':>8} {'accuracy':>10}")
    best, median = report(f"pdrt ({arguments.device})", ours)
    peer_best, peer_median = report(f"PyTorch {theirs[0]['version']}", theirs)
    print(f"{'pdrt is faster by':24} {peer_best / best:7.2f}x {peer_median / median:7.2f}x")


if __name__ == "__main__":
    main()
