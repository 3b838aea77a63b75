"""Seeded random chips and op graphs: right values, no findings, and the same cycles however they are run."""

import random

import pytest
from harness import run


def random_chip(draw):
    choices = {
        "grid": [f"{draw.randint(1, 6)}x{draw.randint(1, 5)}"],
        "dram.banks": [1, 2, 5, 12],
        "noc.topology": ["torus", "mesh"],
        "noc.flit_bytes": [16, 32, 128],
        "noc.hop_cycles": [1, 9, 30],
        "noc.max_packet_bytes": [1024, 8192],
        "math.dst_tiles": [16, 32],
        "l1.bytes": [600000, 1499136],
    }
    sets = [word for key, values in choices.items() for word in ("--set", f"{key}={draw.choice(values)}")]
    return ["--config", draw.choice(["wormhole_n150", "blackhole_p150"]), *sets]


class Graph:
    def __init__(self, draw):
        self.draw, self.tensors, self.steps = draw, {}, []
        self.shape = [draw.randint(1, 2), self.size(), self.size()]
        self.last = self.tensor(self.shape)

    def size(self):
        return self.draw.choice([1, 7, 31, 32, 33, 64, 70])

    def tensor(self, shape=None):
        name = f"t{len(self.tensors)}"
        memories = ["dram", "dram", "l1", "l1_height_sharded", "l1_width_sharded", "l1_block_sharded"]
        self.tensors[name] = {
            "dtype": self.draw.choice(["bf16", "f32"]),
            "layout": self.draw.choice(["tile", "tile", "row_major"]),
            "memory": self.draw.choice(memories),
        } | ({"shape": list(shape)} if shape else {})
        return name

    def grow(self):
        draw, (batch, rows, columns) = self.draw, self.shape
        op = draw.choice(
            ["add", "multiply", "gt", "tanh", "softmax", "sum", "matmul", "permute", "pad", "concat", "slice"]
        )
        inputs, keys, new = [self.last], {}, self.size()
        if op in ("add", "multiply", "gt"):
            inputs.append(self.tensor([draw.choice([1, size]) for size in self.shape]))
        elif op == "softmax":
            keys = {"dim": draw.choice([1, 2])}
        elif op == "sum":
            keys, self.shape = {"dims": [1], "keep_dim": True}, [batch, 1, columns]
        elif op == "matmul":
            inputs.append(self.tensor([columns, new]))
            self.shape = [batch, rows, new]
        elif op == "permute":
            keys, self.shape = {"permutation": [0, 2, 1]}, [batch, columns, rows]
        elif op == "pad":
            keys, self.shape = {"padding": [[0, 0], [3, 0], [0, 2]]}, [batch, rows + 3, columns + 2]
        elif op == "concat":
            inputs.append(self.tensor([batch, rows, new]))
            keys, self.shape = {"dim": 2}, [batch, rows, columns + new]
        elif op == "slice":
            keys, self.shape = (
                {"begins": [0, rows // 3, 0], "ends": list(self.shape)},
                [batch, rows - rows // 3, columns],
            )
        self.last = self.tensor()
        self.steps.append({"op": op, "inputs": inputs, "output": self.last} | keys)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_graph_on_a_random_chip(tmp_path, seed):
    draw = random.Random(seed)
    chip, graph = random_chip(draw), Graph(draw)
    for _ in range(5):
        graph.grow()

    def launches(*options):
        done = run(tmp_path, graph.tensors, graph.steps, *chip, *options)
        assert not [finding for finding in done.report["findings"] if finding["rule"] != "wormhole-renormalisation"]
        assert all(("verify" in step) == ("--timing-only" not in options) for step in done.steps)
        return [step["launches"] for step in done.steps]

    full = launches("--jobs", "2")
    assert launches("--timing-only") == full
    assert launches("--timing-only", "--no-run-ahead") == full
    assert launches("--check", "--jobs", "1") == full
