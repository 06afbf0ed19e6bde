"""The planner, and the converter of PyTorch's snapshots."""

import itertools
import json
import os
import pickle
import random
import subprocess
import sys

import pdrt
import pytest
from pdrt import Gap, Lifetime, PlanOperation, PlanVariable, torch_snapshot


def test_packed_buffers_that_are_live_together_never_overlap():
    chooser = random.Random(0)
    starts = [chooser.randrange(50) for _ in range(100)]
    lifetimes = [
        Lifetime(at, at + chooser.randrange(1, 9), chooser.randrange(1, 99), 8) for at in starts
    ]
    packing = pdrt.pack(lifetimes)
    placed = list(zip(lifetimes, packing.offsets, strict=True))
    for (a, a_at), (b, b_at) in itertools.combinations(placed, 2):
        if a.lower < b.upper and b.lower < a.upper:
            assert a_at + a.size <= b_at or b_at + b.size <= a_at
    assert all(offset % 8 == 0 for offset in packing.offsets)
    assert packing.lower_bound <= packing.height == max(at + each.size for each, at in placed)
    pdrt.check_packing(lifetimes, packing.offsets, packing.height)
    with pytest.raises(pdrt.OutOfRangeError):
        pdrt.check_packing(lifetimes, [0] * 100)
    with pytest.raises(ValueError, match="1 offsets for 100"):
        pdrt.check_packing(lifetimes, [0])


def test_capacities_gaps_and_pins():
    assert pdrt.pack([(0, 2, 10), (1, 3, 10)], capacity=19).outcome == "impossible"
    assert pdrt.pack([Lifetime(0, 9, 10, gaps=[Gap(3, 6)]), (4, 5, 10)]).height == 10
    assert pdrt.pack([Lifetime(0, 2, 10, offset=5)]).offsets == [5]
    clashing = pdrt.pack([Lifetime(0, 2, 10, offset=0), Lifetime(1, 3, 10, offset=5)])
    assert (sorted(clashing.clash), clashing.offsets) == ([0, 1], [])


def test_an_arena_reuses_what_has_died():
    variables = [
        PlanVariable("x", [-1, 16], input=True),
        PlanVariable("a", ["batch", (2, "width")]),
        PlanVariable("b", [-1, 16]),
        PlanVariable("half", [-1, 8], view_of="b", view_offset=128),
        PlanVariable("y", [-1, 8], fetched=True),
    ]
    steps = [(["x"], ["a"]), PlanOperation(["a"], ["b"], [("b", "a")]), (["half"], ["y"])]
    plan = pdrt.plan_arena(variables, steps, {"batch": 4, "width": 8})
    x, a, b, half, y = plan.placements
    assert plan.height == a.bytes == 4 * 16 * 4
    assert (b.offset, b.overwrites, b.first_use, b.last_use, half.offset) == (0, "a", 1, 2, 128)
    assert (x.reason, x.offset, y.reason) == ("an input", None, "fetched")
    with pytest.raises(KeyError, match="width"):
        pdrt.plan_arena(variables, steps, {"batch": 4})
    with pytest.raises(KeyError, match="'typo'"):
        pdrt.plan_arena(variables, [(["typo"], [])])


def entry(action, address, size):
    return {"action": action, "addr": address, "size": size, "stream": 0, "frames": []}


def block(state, size):
    return {"state": state, "size": 512, "requested_size": size, "frames": []}


SNAPSHOT = {
    "device_traces": [
        [],
        [
            entry("segment_alloc", 4096, 2 << 20),
            entry("alloc", 4608, 100),
            entry("free_requested", 9000, 70),
            entry("free_completed", 9000, 70),
            entry("free_requested", 4608, 100),
            entry("alloc", 5120, 200),
            entry("free_completed", 4608, 100),
            entry("alloc", 4608, 300),
            {"action": "oom", "size": 5000, "device_free": 1},
            entry("free_requested", 5120, 200),
        ],
    ],
    "segments": [
        {"device": 0, "address": 0, "blocks": [block("active_allocated", 1)]},
        {
            "device": 1,
            "address": 4096,
            "blocks": [
                block("active_allocated", 40),
                block("active_allocated", 300),
                block("active_pending_free", 200),
                block("inactive", 9),
            ],
        },
    ],
}


def test_a_snapshot_becomes_lifetimes_that_the_command_reads(tmp_path):
    snapshot, log = tmp_path / "snapshot.pickle", tmp_path / "log.csv"
    snapshot.write_bytes(pickle.dumps(SNAPSHOT))
    expected = [(0, 4, 70), (0, 11, 40), (2, 7, 100), (6, 11, 200), (8, 11, 300), (9, 10, 5000)]
    assert [each[:3] for each in torch_snapshot.read_lifetimes(snapshot)] == expected
    assert torch_snapshot.main([str(snapshot), str(log)]) == 0
    report = subprocess.check_output([sys.executable, "-m", "pdrt", "replay", "--json", log])
    assert json.loads(report)["peak_live"] == 40 + 200 + 300 + 5000


def test_a_snapshot_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    snapshot = tmp_path / "snapshot.pickle"
    snapshot.write_bytes(pickle.dumps({**SNAPSHOT, "extra": MakesFolder()}))
    with pytest.raises(ValueError, match="mkdir"):
        torch_snapshot.read_lifetimes(snapshot)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no pickle"),
        (pickle.dumps(SNAPSHOT)[:-30], "no pickle"),
        (pickle.dumps([1]), "device_traces"),
        (pickle.dumps({"device_traces": [[]]}), "_record_memory_history"),
        (pickle.dumps({"device_traces": [[entry("alloc", 0, "1,2")]]}), "'size'"),
        (pickle.dumps({"device_traces": [[entry("alloc", 0, 1)]] * 2}), "devices [0, 1]"),
    ],
)
def test_a_bad_snapshot_is_explained_and_writes_nothing(content, words, tmp_path, capsys):
    (tmp_path / "in").write_bytes(content)
    assert torch_snapshot.main([str(tmp_path / "in"), str(tmp_path / "out")]) == 2
    assert words in capsys.readouterr().err
    assert os.listdir(tmp_path) == ["in"]
