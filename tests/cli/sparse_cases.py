"""Encodings, and random matrices that suit them."""

import numpy as np


def encoding(levels, dimensions="(i, j)", more=""):
    return f"#sparse_tensor.encoding<{{map = {dimensions} -> ({levels}){more}}}>"


def blocks(rows, columns, outer="dense", inner=None):
    inner = inner or f"i mod {rows} : dense, j mod {columns} : dense"
    return encoding(f"i floordiv {rows} : {outer}, j floordiv {columns} : compressed, {inner}")


def sliced(rows, columns):
    dimensions = f"(i : #sparse_tensor<slice({rows})>, j : #sparse_tensor<slice({columns})>)"
    return encoding("i : dense, j : compressed", dimensions)


def structured(n, m):
    return encoding(f"i : dense, j floordiv {m} : dense, j mod {m} : structured[{n}, {m}]", more=", crdWidth = 8")


CSR = encoding("i : dense, j : compressed")
ELL = encoding("c * 3 * i : dense, i : dense, j : compressed", "[c](i, j)")
BSR32 = blocks(32, 32)

# MLIR's runtime can store all of these. Their matrices' sizes must be multiples of 96.
MATRIX_ENCODINGS = {
    "csr": CSR,
    "narrow": encoding("i : dense, j : compressed", more=", posWidth = 16, crdWidth = 8"),
    "csc": encoding("j : dense, i : compressed", more=", posWidth = 32, crdWidth = 32"),
    "dcsc": encoding("j : compressed, i : compressed"),
    "rows": encoding("i : compressed, j : dense"),
    "full": encoding("i : dense, j : dense"),
    "loose": encoding("i : loose_compressed, j : loose_compressed"),
    "coo": encoding("i : compressed(nonunique), j : singleton"),
    "soa": encoding("i : compressed(nonunique), j : singleton(soa)"),
    "unsorted": encoding("i : compressed(nonunique, nonordered), j : singleton(nonordered)"),
    "explicit": encoding("l0 = i : dense, l1 = j : compressed", "{l0, l1} (i = l0, j = l1)"),
    "bsr2x3": blocks(2, 3),
    "dbsr": blocks(4, 8, "compressed", "j mod 8 : dense, i mod 4 : dense"),
    "bsc": encoding("j floordiv 3 : dense, i floordiv 2 : compressed, i mod 2 : dense, j mod 3 : dense"),
    "bsr32": BSR32,
    "bsr32t": blocks(32, 32, inner="j mod 32 : dense, i mod 32 : dense"),
    "bsc32": encoding("j floordiv 32 : dense, i floordiv 32 : compressed, i mod 32 : dense, j mod 32 : dense"),
    "nm2_4": structured(2, 4),
    "nm5_8": structured(5, 8),
}
BATCHED_ENCODINGS = {
    "bcsr": encoding("b : dense, i : dense, j : compressed", "(b, i, j)"),
    "bcoo": encoding("b : dense, i : loose_compressed(nonunique), j : singleton", "(b, i, j)"),
    "coo3": encoding("b : compressed(nonunique), i : singleton(nonunique), j : singleton", "(b, i, j)"),
    "csf": encoding("j : compressed, b : compressed, i : compressed", "(b, i, j)"),
    "cubes": encoding(
        "b floordiv 2 : dense, i floordiv 3 : dense, j floordiv 4 : compressed, "
        "b mod 2 : dense, i mod 3 : dense, j mod 4 : dense",
        "(b, i, j)",
    ),
    "bbsr32": encoding(
        "b : dense, i floordiv 32 : dense, j floordiv 32 : compressed, i mod 32 : dense, j mod 32 : dense", "(b, i, j)"
    ),
}


def random_sparse(rng, shape, name="", density=0.05):
    """Small whole numbers, whose products are exact. Some tiles are empty, or each N:M group is full."""
    values = (rng.integers(1, 5, shape) * rng.choice([-1, 1], shape)).astype(np.float32)
    if name.startswith("nm"):
        n, m = map(int, name[2:].split("_"))
        return values * (rng.random(shape).reshape(-1, m).argsort() < n).reshape(shape)
    filled = rng.random([-(-size // 32) for size in shape]) < 0.7
    filled.flat[0] = True
    return values * filled[np.ix_(*(np.arange(size) // 32 for size in shape))] * (rng.random(shape) < density)


def random_dense(rng, shape):
    return rng.integers(-4, 5, shape).astype(np.float32)
