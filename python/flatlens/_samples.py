"""Samples in Python's forms, as the files that the library reads one at a time."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

FilePath: TypeAlias = str | os.PathLike[str]
Samples: TypeAlias = FilePath | Iterable[Any]
Numbers: TypeAlias = float | Sequence[float] | None


def listed(numbers: Numbers) -> list[float]:
    return [] if numbers is None else [float(each) for each in np.ravel(numbers)]


@contextmanager
def as_path(samples: Samples | None, input_names: Sequence[str]) -> Iterator[str]:
    """Each sample is an array, or one for each input: a list, a tuple, or a mapping from the inputs' names."""
    if samples is None or isinstance(samples, str | os.PathLike):
        yield os.fspath(samples or "")
        return
    import tempfile  # It is slow to import.

    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "samples")).mkdir()
        for index, sample in enumerate(samples):
            if isinstance(sample, list | tuple) and all(hasattr(each, "shape") for each in sample):
                sample = dict(zip(input_names, sample, strict=True))
            if isinstance(sample, Mapping):
                np.savez(folder / f"{index:09}.npz", **sample)
            else:
                np.save(folder / f"{index:09}.npy", sample)
        yield str(folder)


@contextmanager
def array_as_path(items: Samples | None) -> Iterator[str]:
    """All the items as one array."""
    if items is None or isinstance(items, str | os.PathLike):
        yield os.fspath(items or "")
        return
    with as_path([items if isinstance(items, np.ndarray) else np.array(list(items))], []) as folder:
        yield str(next(Path(folder).iterdir()))
