"""Sparse tensors' level arrays, the files that they come from, and what is refused."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import run, run_file, shared
from sparse_cases import BATCHED_ENCODINGS, CSR, ELL, MATRIX_ENCODINGS, encoding, random_sparse, sliced, structured

RUNNER_LIBRARY = Path("/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so")


def convert(folder, tensors, *args, status=0):
    steps = [{"op": "to_dense", "inputs": [name], "output": f"{name}_dense"} for name in tensors]
    return run(folder, tensors, steps, *args, status=status)


def levels_of(result, name):
    return {file.stem: np.load(file).ravel().tolist() for file in (result.out / f"{name}.levels").iterdir()}


def mlir_levels(cases):
    """What sparse_tensor.print shows for each (encoding, data)."""
    if not (shutil.which("mlir-runner-22") and RUNNER_LIBRARY.exists()):
        pytest.skip("mlir-runner-22 is not installed")
    body = ""
    for i, (text, data) in enumerate(cases):
        dense = f"tensor<{'x'.join(map(str, data.shape))}xf32"
        body += f"""%c{i} = arith.constant dense<"0x{data.tobytes().hex()}"> : {dense}>
            %s{i} = sparse_tensor.convert %c{i} : {dense}> to {dense}, {text}>
            sparse_tensor.print %s{i} : {dense}, {text}>\n"""
    text = f"func.func @main() {{\n{body}return\n}}"
    runner = ["mlir-runner-22", "-O0", "-entry-point-result=void", f"-shared-libs={RUNNER_LIBRARY}"]
    for command in ["mlir-opt-22", "--sparsifier"], runner:
        text = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    return [
        {
            kind + level: [float(number) for number in numbers.split(",")]
            for kind, level, numbers in re.findall(r"(pos|crd|values)\[?(\d*)]? : \( (.*) \)", printed)
        }
        for printed in text.split("---- Sparse Tensor ----")[1:]
    ]


def test_level_arrays_are_those_of_mlirs_runtime(tmp_path):
    rng = np.random.default_rng(1)
    cases = {name: (text, random_sparse(rng, (96, 96), name)) for name, text in MATRIX_ENCODINGS.items()}
    cases |= {name: (text, random_sparse(rng, (2, 96, 32))) for name, text in BATCHED_ENCODINGS.items()}
    cases["vector"] = encoding("i : compressed", "(i)"), random_sparse(rng, (200,), density=0.3)
    cases = {name: (text, data.astype(np.float32)) for name, (text, data) in cases.items()}
    expected = mlir_levels(cases.values())
    result = convert(tmp_path, {name: {"data": data, "encoding": text} for name, (text, data) in cases.items()})
    for (name, (_, data)), arrays in zip(cases.items(), expected, strict=True):
        assert levels_of(result, name) == arrays, name
        np.testing.assert_array_equal(result[f"{name}_dense"], data, name)


SMALL = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [0, 0, 0, 3]], np.float32)


@pytest.mark.parametrize(
    ("text", "data", "arrays"),
    [
        (ELL, SMALL, {"pos2": [0, 1, 1, 2, 3, 3, 3, 3, 3, 3], "crd2": [0, 3, 2], "values": [1, 3, 2]}),
        (structured(2, 4), SMALL, {"crd2": [0, 2, 0, 1, 0, 3], "values": [1, 2, 0, 0, 0, 3]}),
        (
            encoding("i : batch, j : compressed"),
            SMALL,
            {"pos1": [0, 2, 0, 0, 0, 1], "crd1": [0, 2, 0, 0, 3, 0], "values": [1, 2, 0, 0, 3, 0]},
        ),
        (
            encoding("i : dense, j : compressed", more=", explicitVal = 1.0 : f32, implicitVal = 0.0 : f32"),
            np.sign(SMALL),
            {"pos1": [0, 2, 2, 3], "crd1": [0, 2, 3]},
        ),
        (CSR, 0 * SMALL, {"pos1": [0, 0, 0, 0], "crd1": [], "values": []}),
    ],
    ids=["ell", "short groups", "batch", "explicit value", "empty"],
)
def test_storage_that_mlir_cannot_show(tmp_path, text, data, arrays):
    result = convert(tmp_path, {"a": {"data": data, "encoding": text}})
    assert levels_of(result, "a") == arrays
    np.testing.assert_array_equal(result["a_dense"], data)


def test_arrays_have_their_widths(tmp_path):
    result = convert(tmp_path, {"a": {"data": SMALL, "dtype": "bf16", "encoding": MATRIX_ENCODINGS["narrow"]}})
    assert [result[f"a.levels/{name}"].dtype for name in ("pos1", "crd1")] == [np.uint16, np.uint8]
    details = result.steps[0]["details"]
    assert (details["stored_bytes"], details["dense_bytes"], details["nonzeros"]) == (4 * 2 + 3 + 3 * 2, 24, 3)


def test_seeded_data_has_its_density_in_whole_blocks(tmp_path):
    tensors = {
        name: {"shape": [320, 320], "dtype": "f32", "density": 0.07} | ({"encoding": name} if name != "plain" else {})
        for name in ("csr", "bsr32", "plain")
    }
    result = convert(tmp_path, tensors)
    assert [np.count_nonzero(result[f"{name}_dense"]) for name in tensors] == [7168] * 3
    assert len(levels_of(result, "bsr32")["crd1"]) == 7


def test_slices_are_windows_on_what_is_stored(tmp_path):
    data = random_sparse(np.random.default_rng(2), (90, 150), density=0.3)
    tensors = {
        "fixed": {"data": data, "encoding": sliced("1, 40, 2", "3, 45, 3")},
        "open": {"data": data, "encoding": sliced("1, ?, 1", "?, 4, ?")},
        "own": {"data": SMALL, "encoding": sliced("1, 3, 1", "1, 4, 2")},
    }
    result = convert(tmp_path, tensors, "--bind", "offset1=7", "--bind", "stride1=5")
    np.testing.assert_array_equal(result["fixed_dense"], data[1:81:2, 3:138:3])
    np.testing.assert_array_equal(result["open_dense"], data[1:, 7:27:5])
    assert len(levels_of(result, "fixed")["values"]) == np.count_nonzero(data)
    assert levels_of(result, "own") == {"pos1": [0, 0, 2, 2, 3], "crd1": [1, 5, 7], "values": [1, 2, 3]}


def test_declarations_are_stored_and_read_back(tmp_path):
    ones = ", explicitVal = #complex.number<:f32 1.0, 0.0>, implicitVal = #complex.number<:f32 0.0, 0.0>"
    types = [f"tensor<?x?xf64, {text}>" for text in (ELL, sliced("1, 4, 1", "?, 4, 2"), *MATRIX_ENCODINGS.values())]
    types += [f"tensor<?x?xcomplex<f32>, {encoding('i : dense, j : compressed', more=ones)}>"]
    path = tmp_path / "declarations.mlir"
    sections = [f"func.func private @f({type})" for type in types]
    sections += [f"func.func private @f(%a: tensor<?x?x?xi64, {BATCHED_ENCODINGS['cubes']}>) {{\n return\n}}"]
    path.write_text("\n// -----\n".join(sections))
    for shape, count in ("50x70", len(types)), ("3x10x9", 1):
        result = run_file(tmp_path, path, "--function", "f", "--shape", f"arg0={shape}", "--bind", "c=2")
        assert [step["verify"]["exact"] and step["details"]["nonzeros"] > 0 for step in result.steps] == [True] * count
    assert "nothing to run" in run_file(tmp_path, path, status=2).stderr


WIDE = np.eye(2, 300, 280, np.float32)


@pytest.mark.parametrize(
    ("tensor", "args", "status", "message"),
    [
        ({"data": np.tri(4, dtype=np.float32), "encoding": "2:4"}, [], 2, "a.npy: tensor 'a': element [2, 2] makes 3"),
        ({"data": WIDE, "encoding": MATRIX_ENCODINGS["narrow"]}, [], 2, "element [0, 280] has coordinate 280"),
        (
            {"data": WIDE + 1, "encoding": encoding("i : dense, j : compressed", more=", posWidth = 8")},
            [],
            2,
            "element [0, 255] takes position 256",
        ),
        ({"data": WIDE + 1, "encoding": ELL}, ["--bind", "c=2"], 2, "--bind its symbol to 100"),
        ({"data": WIDE, "encoding": ELL}, ["--bind", "cc=2"], 2, "--bind names 'cc'"),
        (
            {"data": SMALL, "encoding": encoding("i : dense, j : compressed", more=", explicitVal = 1.0 : f32")},
            [],
            2,
            "element [0, 2] is 2",
        ),
        ({"data": SMALL, "encoding": encoding("i : dense, j : compresed")}, [], 2, "compresed"),
        ({"data": SMALL, "encoding": "crs"}, [], 2, "'crs'"),
        ({"data": SMALL, "encoding": None}, [], 2, "put it in quotes"),
        ({"data": SMALL[0], "encoding": "csr"}, [], 2, "has 2 dimensions"),
        ({"data": SMALL, "dtype": "bfp8", "encoding": "csr"}, [], 2, "32x32 blocks"),
        ({"shape": [10**6, 10**6], "dtype": "f32", "encoding": "csr", "density": 0.5}, [], 2, "the limit is 2^28"),
        ({"data": SMALL, "encoding": "csr", "memory": "l1_height_sharded"}, [], 3, "sharded sparse"),
    ],
)
def test_refusals_say_where(tmp_path, tensor, args, status, message):
    assert message in convert(tmp_path, {"a": tensor}, *args, status=status).stderr


def load(folder, text, status=0):
    """The file as a dense tensor and as a sparse one."""
    (folder / "m.mtx").write_bytes(text.encode() if isinstance(text, str) else text)
    tensors = {"plain": {"file": "m.mtx", "dtype": "f64"}}
    if status == 0:
        tensors["csr"] = tensors["plain"] | {"encoding": "csr"}
    result = convert(folder, tensors, status=status)
    if status != 0:
        return result.stderr
    np.testing.assert_array_equal(result["csr_dense"], result["plain_dense"])
    return result["plain_dense"].tolist()


BANNER = "%%MatrixMarket matrix "


@pytest.mark.parametrize(
    ("text", "matrix"),
    [
        ("coordinate real general\n2 3 3\n2 3 1.5D1\n1 1 +.5\n2 3 1\n", [[0.5, 0, 0], [0, 0, 16]]),
        ("Coordinate PATTERN Symmetric\r\n% note\r\n\r\n 2\t2  2\r\n2 1\r\n\r\n2 2", [[0, 1], [1, 1]]),
        ("coordinate integer skew-symmetric\n2 2 1\n2 1 -7\n", [[0, 7], [-7, 0]]),
        ("array real general\n2 3\n1\n2\n3\n0\n5\n6\n", [[1, 3, 5], [2, 0, 6]]),
        ("array integer symmetric\n2 2\n1\n2\n3\n", [[1, 2], [2, 3]]),
        ("array real skew-symmetric\n3 3\n1\n2\n3\n", [[0, -1, -2], [1, 0, -3], [2, 3, 0]]),
    ],
)
def test_matrix_market_forms(tmp_path, text, matrix):
    assert load(tmp_path, "\ufeff" + BANNER + text) == matrix


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("coordinate complex general\n1 1 1\n1 1 1 0\n", "m.mtx:1: the values are 'complex'"),
        ("coordinate real symetric\n", "m.mtx:1: unknown symmetry 'symetric'; did you mean 'symmetric'?"),
        ("coordinate real general\n2 2 2\n1 1 1\n", "m.mtx:3: the file ends after 1 of its 2 entries"),
        ("coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "m.mtx:4: there are more than the 1"),
        ("coordinate real general\n2 2 1\n0 1 1\n", "m.mtx:3: the row is '0'"),
        ("coordinate real general\n2 2 1\n1 1 1,5\n", "m.mtx:3: the value '1,5'"),
        ("coordinate real general\n2 2 1\n1 1\n", "m.mtx:3: the line ends before its value"),
        ("coordinate pattern general\n2 2 1\n1 1 4\n", "m.mtx:3: '4' follows"),
        ("coordinate real general\n99999999999 99999999999 1\n", "m.mtx:2: the number of columns"),
        ("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "m.mtx:3: the matrix is symmetric, but both"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "m.mtx:3: a skew-symmetric"),
    ],
)
def test_broken_matrix_market_files(tmp_path, text, message):
    assert message in load(tmp_path, BANNER + text, status=2)


@pytest.mark.parametrize(
    "names",
    [
        ("coordinate_symmetric_row", "coordinate_symmetric_row_general"),
        ("coordinate_skew_symmetric_row", "coordinate_skew_symmetric_row_general"),
        ("coordinate_pattern_symmetric_row", "coordinate_pattern_symmetric_row_general"),
        ("eye3_array", "eye3_pattern"),
        ("nist_ex1", "windows_lineendings_nist_ex1_more_freeformat"),
    ],
)
def test_sample_files_that_hold_the_same_matrix(tmp_path, names):
    first, second = (load(tmp_path, shared(f"matrices/{name}.mtx").read_bytes()) for name in names)
    assert first == second
    assert np.any(first)
