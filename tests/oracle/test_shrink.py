"""`shrink-arena` and `shrink-flash` on the real TFLite Micro."""

import json
import subprocess

import numpy as np
import pytest
from random_networks import RandomNetwork
from runtimes import arrays, is_smallest_arena, micro_outputs, micro_stream, packed


def arena_of(binary, path):
    report = json.loads(subprocess.check_output([binary, "info", path, "--target=micro-host", "--json"]))
    return report["fit"]["arena"]["required_bytes"]


def edited(binary, path, result, *edits):
    words = [word for edit in edits for word in ("-e", edit)]
    done = subprocess.run(
        [binary, "edit", path, "--target=micro-host", *words, "-o", result], capture_output=True, text=True
    )
    assert done.returncode == 0, (path.name, done.stderr)
    return result


def shrunk_arena(binary, path, result, frames):
    """Holds the result to the same bits, in exactly the arena that we state."""
    size = arena_of(binary, edited(binary, path, result, "shrink-arena"))
    assert size <= arena_of(binary, path), path.name
    assert is_smallest_arena(result.read_bytes(), size), path.name
    np.testing.assert_equal(
        micro_stream(result.read_bytes(), frames, size), micro_stream(path.read_bytes(), frames), path.name
    )
    return size


def test_real_models_are_no_worse_and_give_the_same_bits(binary, shared, tmp_path):
    """With -s, prints the table of docs/guide/shrinking.md."""
    sizes = {}
    for path in sorted((shared / "corpus/real").rglob("*.tflite")):
        recorded = path.with_suffix(".in.npz")
        if not recorded.exists() or micro_outputs(path.read_bytes(), arrays(recorded)) is None:
            continue
        frames = [
            [np.roll(value, step) for value in arrays(recorded)]
            for step in range(2 if path.stat().st_size > 200_000 else 8)
        ]
        sizes[path.stem] = shrunk_arena(
            binary, path, tmp_path / "out.tflite", frames[:1] if "seanet" in path.name else frames
        )
        print(f"| {path.stem} | {arena_of(binary, path):,} | {sizes[path.stem]:,} |")
    assert len(sizes) > 40
    assert sizes["mobilenet_v2_quantized_1x3x224x224"] <= 800_000
    assert sizes["vww_96_int8"] <= 86_000
    assert sizes["pretrainedResnet_quant"] <= 44_000


@pytest.mark.parametrize("first", [0, 40])
def test_random_networks_give_the_same_bits(binary, tmp_path, first):
    path, ratios = tmp_path / "random.tflite", []
    for seed in range(first, first + 40):
        network = RandomNetwork(seed)
        path = path.with_stem(f"seed_{seed}")
        path.write_bytes(packed(network.model))
        ratios.append(
            shrunk_arena(binary, path, tmp_path / "out.tflite", [[network.sample()] for _ in range(2)])
            / arena_of(binary, path)
        )
    assert np.median(ratios) < 0.9


def test_a_size_is_met_cheaply_or_the_obstacle_is_named(flatlens, binary, shared, tmp_path):
    path = shared / "corpus/real/mlperf-tiny/pretrainedResnet_quant.tflite"
    assert arena_of(binary, edited(binary, path, tmp_path / "out.tflite", "shrink-arena --to 50000")) <= 50_000
    done = flatlens("edit", path, "-e", "shrink-arena --to 10K", "-o", tmp_path / "none.tflite", status=2)
    assert "the least is" in done.stderr
    assert "In the way is t:0:" in done.stderr


def test_a_later_edit_leaves_no_stale_plan(binary, shared, tmp_path):
    path = shared / "corpus/real/mlperf-tiny/vww_96_int8.tflite"
    later = "add-output t:60"
    plain = edited(binary, path, tmp_path / "plain.tflite", later)
    shrunk = edited(
        binary, edited(binary, path, tmp_path / "a.tflite", "shrink-arena --to 86000"), tmp_path / "b.tflite", later
    )
    inputs = arrays(path.with_suffix(".in.npz"))
    np.testing.assert_equal(micro_outputs(shrunk.read_bytes(), inputs), micro_outputs(plain.read_bytes(), inputs))


def test_tables_shrink_weights_that_have_few_values(binary, tmp_path):
    network = RandomNetwork(4)
    for buffer in network.model.buffers[1:]:
        if buffer.data.size > 500:
            buffer.data = buffer.data & 0xC0
    (path := tmp_path / "few.tflite").write_bytes(packed(network.model))
    plain, tabled = (
        edited(binary, path, tmp_path / f"{len(edit)}.tflite", edit).read_bytes()
        for edit in ("shrink-flash", "shrink-flash --tables")
    )
    # Four values take 2 bits of the 8; the tables and their operators may take back a third of that.
    assert (
        len(plain) - len(tabled) > sum(each.data.size for each in network.model.buffers[1:] if each.data.size > 500) / 2
    )
    inputs = [network.sample()]
    np.testing.assert_equal(micro_outputs(tabled, inputs), micro_outputs(path.read_bytes(), inputs))
