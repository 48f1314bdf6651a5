"""Runs the cases in LiteRT and packs them in the layout of the shared operator corpus."""

import importlib
import io
import json
import pkgutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from . import groups

ARCHIVE = Path(__file__).resolve().parents[2] / "data" / "litert_cases.zip"
RESOLVERS = {
    "BUILTIN_REF": OpResolverType.BUILTIN_REF,
    "BUILTIN": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "XNNPACK": OpResolverType.AUTO,
}


def all_cases():
    for module in pkgutil.iter_modules(groups.__path__):
        for case in importlib.import_module(f"{groups.__name__}.{module.name}").cases():
            yield module.name, case


def invocations(case):
    """The outputs of one invocation after another."""
    interpreter = Interpreter(model_content=case.file_bytes(), experimental_op_resolver_type=RESOLVERS[case.oracle])
    interpreter.allocate_tensors()
    main = case.model.subgraphs[0]
    while True:
        for index, values in zip(main.inputs, case.input_values, strict=True):
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        yield [interpreter.get_tensor(index) for index in main.outputs]


def npz(prefix, arrays):
    file = io.BytesIO()
    np.savez(file, **{f"{prefix}_{i}": array for i, array in enumerate(arrays)})
    return file.getvalue()


def case_files(case):
    """By suffix."""
    runs = invocations(case.stand_in or case)
    outputs = next(runs)
    main = case.model.subgraphs[0]
    for index, values in zip(main.outputs, outputs, strict=True):
        main.tensors[index].shape = list(values.shape)
    files = {"tflite": case.file_bytes(), "in.npz": npz("input", case.input_values), "out.npz": npz("output", outputs)}
    if case.stateful:
        next(runs)
        files["out3.npz"] = npz("output", next(runs))
    return files


def manifest_entry(family, case):
    subgraphs = case.model.subgraphs
    counts = Counter(case.op_names[op.opcodeIndex] for graph in subgraphs for op in graph.operators)
    return {
        "file": f"{family}/{case.name}.tflite",
        "format": "tflite",
        "family": family,
        "op": case.tested_op,
        "traits": [],
        "oracle": case.oracle,
        "stateful": case.stateful,
        "op_counts": counts,
        "subgraphs": len(subgraphs),
        "operators": counts.total(),
        "tensors": sum(len(graph.tensors) for graph in subgraphs),
    }


def write_archive(path):
    files, manifest = {}, []
    for family, case in all_cases():
        stem = f"{family}/{case.name}"
        assert f"{stem}.tflite" not in files, f"there are two cases named {stem}"
        try:
            files |= {f"{stem}.{suffix}": content for suffix, content in case_files(case).items()}
        except (RuntimeError, ValueError) as error:
            raise RuntimeError(f"LiteRT cannot run {stem}") from error
        manifest.append(manifest_entry(family, case))
    files["manifest.json"] = json.dumps(manifest, indent=1)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            # A bare ZipInfo has a fixed date, so the same cases give the same archive.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return len(manifest)
