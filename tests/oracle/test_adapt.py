"""`adapt` and its rewrites, judged by the real runtimes."""

import json
import math
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from cases.builder import Case, options
from cases.groups.custom import detection
from runtimes import arrays, litert_outputs, micro_outputs, unpacked, xnnpack_operators
from weight_forms import weight_forms

DATA = Path(__file__).resolve().parents[1] / "data"


@pytest.fixture
def adapted(binary, tmp_path):
    """Gives the saved file and what the edits said, or None and the refusal."""

    def run(path, *edits, name="adapted"):
        result = tmp_path / f"{name}.tflite"
        done = subprocess.run(
            [binary, "edit", path, *(f"--edit={edit}" for edit in edits), "-o", result], capture_output=True, text=True
        )
        assert done.returncode in (0, 2), (path.name, done.stderr)
        return None if done.returncode else result, done.stderr

    return run


def reals(path, outputs):
    graph = unpacked(path.read_bytes()).subgraphs[0]
    scales = [graph.tensors[index].quantization for index in graph.outputs]
    return [
        value.astype("f8").ravel()
        * (each.scale[0] if each and each.scale is not None and len(each.scale) and value.dtype.kind != "f" else 1)
        for value, each in zip(outputs, scales, strict=True)
    ]


def largest_error(path, expected, actual):
    return max(np.abs(a - b).max(initial=0) for a, b in zip(reals(path, expected), reals(path, actual), strict=True))


def reported_error(said):
    return float((re.search(r"reference kernels: .*largest error (\S+)", said) or [0, 0])[1])


def operator_count(path):
    return sum(len(graph.operators or []) for graph in unpacked(path.read_bytes()).subgraphs)


def test_real_models_that_micro_refuses_run_there_within_the_reported_error(adapted, shared):
    cured = []
    for path in sorted((shared / "corpus/real").rglob("*.tflite")):
        recorded = path.with_suffix(".in.npz")
        if not path.with_suffix(".out.npz").exists() or micro_outputs(path.read_bytes(), arrays(recorded)) is not None:
            continue
        result, said = adapted(path, f"adapt --target micro-host --input {recorded}")
        if not result:
            assert re.search(r"no cure is known for (op|t):\d|the model has an error", said), said
            continue
        if "it needs no change" in said:
            continue
        inputs, expected = arrays(recorded), arrays(path.with_suffix(".out.npz"))
        if path.stem == "dilated_conv":  # recorded for a batch of 2
            inputs, expected = [inputs[0][:1]], [expected[0][:1]]
        actual = micro_outputs(result.read_bytes(), inputs, 1 << 26)
        assert actual is not None, path.name
        rounding = 1e-4 * max(np.abs(each).max() for each in reals(path, expected))
        assert largest_error(path, expected, actual) <= 1.01 * reported_error(said) + rounding, (path.name, said)
        assert adapted(result, "adapt --target micro-host", name="again")[0].read_bytes() == result.read_bytes(), (
            path.name
        )
        cured.append(path.stem)
    print(len(cured), cured)
    assert len(cured) >= 10


@pytest.mark.parametrize("name", ["lstm", "gru", "bidirectional"])
def test_keras_loops_lose_flex_and_equal_keras(adapted, name):
    path = DATA / f"keras/flex/{name}.tflite"
    samples, expected = arrays(path.with_suffix(".npz"))
    result, said = adapted(path, "adapt --target litert-host")
    assert re.search("replace-flex: .* exact", said)
    np.testing.assert_allclose(litert_outputs(result.read_bytes(), [samples])[0], expected, atol=1e-6)
    for edits in ["adapt --target micro-host"], ["adapt --target micro-host", "unroll-loops"]:
        result, said = adapted(path, *edits)
        np.testing.assert_allclose(micro_outputs(result.read_bytes(), [samples[:1]])[0], expected[:1], atol=1e-6)
    assert len(unpacked(result.read_bytes()).subgraphs) == 1


FLEX = {
    b"FlexAbs": np.abs,
    b"FlexAtan": np.arctan,
    b"FlexCos": np.cos,
    b"FlexCosh": np.cosh,
    b"FlexElu": lambda x: np.where(x > 0, x, np.expm1(x)),
    b"FlexErf": np.vectorize(math.erf),
    b"FlexErfc": np.vectorize(math.erfc),
    b"FlexExp": np.exp,
    b"FlexExpm1": np.expm1,
    b"FlexLog": np.log,
    b"FlexLog1p": np.log1p,
    b"FlexNeg": np.negative,
    b"FlexReciprocal": np.reciprocal,
    b"FlexRelu": lambda x: x.clip(0),
    b"FlexRelu6": lambda x: x.clip(0, 6),
    b"FlexRsqrt": lambda x: x**-0.5,
    b"FlexSelu": lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)),
    b"FlexSigmoid": lambda x: 1 / (1 + np.exp(-x)),
    b"FlexSin": np.sin,
    b"FlexSinh": np.sinh,
    b"FlexSoftplus": lambda x: np.logaddexp(x, 0),
    b"FlexSoftsign": lambda x: x / (1 + abs(x)),
    b"FlexSqrt": np.sqrt,
    b"FlexSquare": np.square,
    b"FlexTan": np.tan,
    b"FlexTanh": np.tanh,
}
FLEX_PAIRS = {
    b"FlexAddV2": np.add,
    b"FlexMaximum": np.maximum,
    b"FlexMinimum": np.minimum,
    b"FlexMul": np.multiply,
    b"FlexPow": np.power,
    b"FlexRealDiv": np.divide,
    b"FlexSquaredDifference": lambda a, b: (a - b) ** 2,
    b"FlexSub": np.subtract,
}


def run_both_ways(binary, adapted, folder, case):
    """Our run of the Flex model, and LiteRT's of the adapted one."""
    (path := folder / "flex.tflite").write_bytes(case.file_bytes())
    np.savez(folder / "in.npz", **{f"input_{i}": value for i, value in enumerate(case.input_values)})
    subprocess.run(
        [binary, "run", path, "-i", folder / "in.npz", "-o", folder / "out.npz"], check=True, capture_output=True
    )
    result, said = adapted(path, "adapt")
    assert result, said
    return arrays(folder / "out.npz")[0], litert_outputs(result.read_bytes(), case.input_values)[0]


@pytest.mark.filterwarnings("ignore:invalid value")
def test_flex_functions_follow_their_definitions(binary, adapted, tmp_path):
    for name, function in (FLEX | FLEX_PAIRS).items():
        m = Case(name.decode(), "float32")
        values = [m.random("float32", 4, 9) * 3, m.random("float32", 9)][: 1 + (name in FLEX_PAIRS)]
        m.outputs(m.op("CUSTOM:" + name.decode(), [m.input(each) for each in values]))
        expected = function(*(each.astype("f8") for each in values))
        for actual in run_both_ways(binary, adapted, tmp_path, m):
            np.testing.assert_allclose(
                actual[np.isfinite(expected)], expected[np.isfinite(expected)], rtol=2e-5, atol=1e-6, err_msg=m.name
            )


def test_a_list_is_read_and_written_by_index(binary, adapted, tmp_path):
    m = Case("TensorList", "rows")
    rows, sizes = m.random("float32", 3, 4), m.constant(np.int32([4]))

    def step(name, inputs, type="variant", shape=()):
        return m.op("CUSTOM:" + name.decode(), inputs, type=type, shape=shape)

    item = step(
        b"FlexTensorListGetItem",
        [step(b"FlexTensorListFromTensor", [m.input(rows), sizes]), m.constant(np.int32(2)), sizes],
        "float32",
        [4],
    )
    filled = step(
        b"FlexTensorListSetItem",
        [step(b"FlexTensorListReserve", [sizes, m.constant(np.int32(2))]), m.constant(np.int32(1)), item],
    )
    m.outputs(step(b"FlexTensorListStack", [filled, sizes], "float32", [2, 4]))
    for actual in run_both_ways(binary, adapted, tmp_path, m):
        np.testing.assert_equal(actual, [np.zeros(4), rows[2]])


def test_the_oldest_runtime_is_the_one_after_the_last_that_fails(binary, tmp_path):
    last_failures = json.loads((DATA / "weight_forms.json").read_text())
    for case in weight_forms():
        (path := tmp_path / "form.tflite").write_bytes(case.file_bytes())
        if (last := last_failures.get(case.name)) is None:
            continue
        is_refused = subprocess.run([binary, "check", path], capture_output=True).returncode == 1
        assert is_refused == (last == "2.22"), case.name
        oldest = json.loads(subprocess.check_output([binary, "info", path, "--json"]))["fit"]["runtime"]["oldest"]
        major, minor = map(int, oldest.split(".")[:2])
        # A kernel may have come one release before the version that announces it.
        assert is_refused or (major == 2 and minor - int(last[2:]) in (1, 2) if last else (major, minor) <= (2, 13)), (
            case.name,
            oldest,
        )


def test_adapted_models_give_the_same_outputs_on_release_2_14(binary, adapted, shared, tmp_path):
    sources = tmp_path / "sources"
    sources.mkdir()
    models = {
        path: arrays(path.with_suffix(".in.npz"))
        for pattern in (
            "real/litert/*composite*",
            "real/litert/*group_norm*",
            "real/*/qwen*",
            "ops/*/*hybrid*",
            "ops/unary/LOG_q*",
            "ops/shape/REVERSE_V2*",
            "ops/index/*index64*",
        )
        for path in sorted((shared / "corpus").glob(pattern + ".tflite"))
        if path.with_suffix(".out.npz").exists()
    }
    for case in weight_forms():
        (path := sources / f"{case.name}.tflite").write_bytes(case.file_bytes())
        models[path] = case.input_values
    expected, changed = {}, 0
    for path, inputs in models.items():
        np.savez(
            recorded := tmp_path / f"{path.stem}.in.npz", **{f"input_{i}": value for i, value in enumerate(inputs)}
        )
        if (
            subprocess.run(
                [binary, "run", path, "-i", recorded, "-o", sources / "out.npz"], capture_output=True
            ).returncode
            == 0
        ):
            result, said = adapted(path, f"adapt --runtime 2.14 --input {recorded}", name=path.stem)
            assert result or "DYNAMIC_UPDATE_SLICE" in said, (path.name, said)
            expected |= {result: (arrays(sources / "out.npz"), reported_error(said))} if result else {}
            changed += "it needs no change" not in said
    release = os.environ | {"PYTHONPATH": str(Path(sys.prefix) / "release-2.14")}
    subprocess.run(
        [sys.executable, Path(__file__).with_name("survey_releases.py"), "tflite_runtime.interpreter", tmp_path],
        env=release,
        check=True,
    )
    for path, (outputs, reported) in expected.items():
        # Optimised kernels round by a step, and so do layers that quantize their input as they run.
        rounding = (
            0.02 * np.abs(outputs[0]).max()
            if outputs[0].dtype.kind == "f"
            else reals(path, [np.ones_like(each) for each in outputs])[0].max()
        )
        assert largest_error(path, outputs, arrays(path.with_suffix(".got.npz"))) <= 1.01 * (reported + rounding), (
            path.name
        )
    assert changed > 80


@pytest.mark.parametrize("part", range(2))
def test_rewrites_keep_the_outputs_of_every_operator_case(adapted, shared, part):
    """LiteRT computes the rewritten file, and the corpus has the reference kernels' outputs."""
    rewritten = 0
    for path in sorted((shared / "corpus/ops").glob("*/*.tflite"))[part::2]:
        if not path.with_suffix(".out.npz").exists() or re.search("hybrid|nonfinite", path.name):
            continue
        first = unpacked(path.read_bytes()).subgraphs[0]
        for rewrite in "expand-ops", "merge-axes":
            result, said = (
                adapted(path, f"{rewrite} --op op:{len(first.operators) - 1}")
                if rewrite == "expand-ops" or max(len(t.shape) for t in first.tensors if t.shape is not None) > 4
                else (None, "does not apply")
            )
            if not result:
                assert re.search("does not apply|has an error", said), (path.name, said)
                continue
            actual = litert_outputs(result.read_bytes(), arrays(path.with_suffix(".in.npz")))
            assert actual is not None, path.name
            for a, b in zip(arrays(path.with_suffix(".out.npz")), actual, strict=True):
                steps = (
                    2 if re.search("MATMUL|CONV|FULLY|MEAN|SOFTMAX|PROCESS|MUL|SUM|ADD|SUB|QUANTIZE", path.name) else 0
                )
                np.testing.assert_allclose(
                    b.astype("f8"),
                    a,
                    rtol=1e-5,
                    atol=1e-5 * np.abs(a[np.isfinite(a)]).max(initial=1) if a.dtype.kind == "f" else steps,
                    err_msg=path.name,
                )
            rewritten += 1
    assert rewritten > 60


def random_movements(seed):
    """A chain of operators on up to six axes that only move integers, with what NumPy makes of it."""
    m = Case("Movements", seed)
    value = m.random("int8", *m.rng.integers(1, 4, m.rng.integers(2, 7))).astype("f4")
    tensor = m.input(value)

    def ints(numbers):
        return m.constant(np.int32(numbers))

    for _ in range(5):
        axis, kind = int(m.rng.integers(value.ndim)), m.rng.integers(7)
        if kind == 0:
            axes = m.rng.permutation(value.ndim)
            value, step = value.transpose(axes), ("TRANSPOSE", [tensor, ints(axes)])
        elif kind == 1:
            repeats = 1 + (m.rng.random(value.ndim) < 0.3) * m.rng.integers(1, 5)
            value, step = np.tile(value, repeats), ("TILE", [tensor, ints(repeats)])
        elif kind == 2:
            first = m.rng.integers(value.shape) * (m.rng.random(value.ndim) < 0.4)
            value = value[tuple(slice(each, None) for each in first)]
            step = "SLICE", [tensor, ints(first), ints(value.shape)]
        elif kind == 3:
            amounts = m.rng.integers(0, 3, (value.ndim, 2)) * (np.arange(value.ndim) == axis)[:, None]
            value, step = np.pad(value, amounts), ("PAD", [tensor, ints(amounts)])
        elif kind == 4:
            other = m.random("int8", *np.where(m.rng.random(value.ndim) < 0.5, value.shape, 1)).astype("f4")
            value, step = np.maximum(value, other), ("MAXIMUM", [tensor, m.constant(other)])
        elif kind == 5 and value.size < 2000:
            value, step = (
                np.concatenate([value] * 11, axis),
                ("CONCATENATION", [tensor] * 11, options("ConcatenationOptions", axis=axis)),
            )
        elif value.ndim < 6:
            value, step = (
                np.stack([value] * 2, axis),
                ("PACK", [tensor] * 2, options("PackOptions", axis=axis, values_count=2)),
            )
        else:
            continue
        tensor = m.op(*step, shape=value.shape)
    return m.outputs(tensor), value


def test_exact_rewrites_keep_every_bit_of_random_graphs_and_a_second_adapt_changes_nothing(adapted, tmp_path):
    changed = 0
    for seed in range(60):
        case, expected = random_movements(seed)
        (path := tmp_path / "random.tflite").write_bytes(case.file_bytes())
        for target, run in ("micro-host", partial(micro_outputs, arena=1 << 26)), ("litert-host", litert_outputs):
            result, said = adapted(path, f"adapt --target {target}")
            assert result, (seed, said)
            assert "SQNR" not in said, (seed, said)
            np.testing.assert_equal(run(result.read_bytes(), case.input_values), [expected], f"{seed} on {target}")
            assert adapted(result, f"adapt --target {target}", name="again")[0].read_bytes() == result.read_bytes(), (
                seed
            )
            changed += "it needs no change" not in said
        assert len(xnnpack_operators(result.read_bytes())) == operator_count(result), seed
    assert changed > 80


def test_static_shapes_leave_no_dynamic_axis_and_no_shape(adapted, shared):
    for name in "kws_ref_model", "dilated_conv":
        path = next((shared / "corpus/real").rglob(f"{name}.tflite"))
        inputs = arrays(path.with_suffix(".in.npz"))
        result, _ = adapted(path, f"resize-input t:0 {','.join(map(str, inputs[0].shape))}", "static-shapes")
        model = unpacked(result.read_bytes())
        assert all(each.shapeSignature is None or -1 not in each.shapeSignature for each in model.subgraphs[0].tensors)
        assert not {code.builtinCode for code in model.operatorCodes} & {77, 83, 45}
        np.testing.assert_equal(litert_outputs(result.read_bytes(), inputs), litert_outputs(path.read_bytes(), inputs))


def test_the_fix_that_check_offers_removes_the_error(flatlens, adapted, shared):
    for name in "model_ToyCar_quant", "l2_norm_composite", "mobilenet_v1_0.25_128_quant", "multi_add_flex":
        path = next((shared / "corpus/real").rglob(f"{name}.tflite"))
        problem = json.loads(flatlens("check", path, "--target=micro", "--json", status=1).stdout)["problems"][0]
        flatlens("check", adapted(path, problem["fix"])[0], "--target=micro")


def test_only_the_listed_operators_are_left_or_the_obstacle_is_named(adapted):
    path = DATA / "keras/flex/gru.tflite"
    result, said = adapted(
        path, "adapt --only-ops ADD,SUB,MUL,FULLY_CONNECTED,LOGISTIC,TANH,SLICE,RESHAPE,TRANSPOSE,DYNAMIC_UPDATE_SLICE"
    )
    samples, expected = arrays(path.with_suffix(".npz"))
    np.testing.assert_allclose(litert_outputs(result.read_bytes(), [samples[:1]])[0], expected[:1], atol=1e-6)
    result, said = adapted(path, "adapt --only-ops ADD", name="none")
    assert result is None
    assert "(TANH): it is not among the allowed operators" in said


class TestInterface:
    @pytest.fixture
    def resnet(self, adapted, shared):
        path = shared / "corpus/real/mlperf-tiny/pretrainedResnet.tflite"
        picture = np.random.default_rng(0).uniform(0, 255, (1, 32, 32, 3)).round().astype("f4")

        def run(*edits, value=picture, source=path):
            result, said = adapted(source, *edits)
            assert result, said
            return litert_outputs(result.read_bytes(), [np.ascontiguousarray(value)])

        return run, path, picture, litert_outputs(path.read_bytes(), [picture])[0]

    def test_layout_channels_and_normalisation(self, resnet):
        run, _, picture, scores = resnet
        for edit, value in [
            ("set-layout t:0 nchw", picture.transpose(0, 3, 1, 2)),
            ("swap-channels t:0", picture[..., ::-1]),
            ("fold-normalization t:0 1,2,3 4,2,8", picture * np.float32([4, 2, 8]) + np.float32([1, 2, 3])),
            ("fold-normalization t:0 0 4", picture * 4),
            ("set-io-type t:0 uint8 --range 0,255", picture.astype("u1")),
        ]:
            np.testing.assert_allclose(run(edit, value=value)[0], scores, atol=1e-4, err_msg=edit)

    def test_appended_operators(self, resnet):
        run, _, _, scores = resnet
        np.testing.assert_allclose(run("append Identity softmax")[0], np.exp(scores) / np.exp(scores).sum(), atol=1e-6)
        assert run("append Identity argmax")[0] == scores.argmax()
        np.testing.assert_equal(run("append Identity top-k 3")[1], np.argsort(-scores)[:, :3])

    def test_types_and_scales_of_a_quantized_model(self, resnet):
        run, path, picture, _ = resnet
        source, signed = path.with_stem("pretrainedResnet_quant"), (picture - 128).astype("i1")
        scores = litert_outputs(source.read_bytes(), [signed])[0].astype(int)
        edits = "set-io-type input_1_int8 uint8", "set-io-type Identity_int8 uint8"
        np.testing.assert_equal(run(*edits, value=picture.astype("u1"), source=source)[0], scores + 128)
        np.testing.assert_equal(
            run(*edits, "set-io-type input_1_int8 float", "set-io-type Identity_int8 int8", source=source)[0], scores
        )
        assert run("per-tensor-scales", value=signed, source=source)[0].argmax() == scores.argmax()

    def test_the_post_process_is_replaced_or_cut(self, flatlens, adapted, shared, tmp_path):
        path = next((shared / "corpus/real").rglob("coco_ssd_mobilenet_v1_quant.tflite"))
        inputs = arrays(path.with_suffix(".in.npz"))
        for case in (
            detection("fast", "float32"),
            detection("fast_keypoints_nobackground", "float32", columns=5, code_size=8),
        ):
            (source := tmp_path / "ssd.tflite").write_bytes(case.file_bytes())
            plain = litert_outputs(adapted(source, "expand-ops --op op:0")[0].read_bytes(), case.input_values)
            for a, b in zip(litert_outputs(case.file_bytes(), case.input_values), plain, strict=True):
                np.testing.assert_allclose(b, a, atol=1e-5)
        cut = adapted(path, "cut-post-process")[0]
        codes, _ = litert_outputs(cut.read_bytes(), inputs)
        flatlens("unpack", cut, "-o", tmp_path / "files")
        assert np.loadtxt(next(tmp_path.rglob("anchors.csv")), delimiter=",", skiprows=1).shape == codes.shape[1:]
