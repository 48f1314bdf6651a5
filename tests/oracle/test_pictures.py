"""The pixels that a model gets, against Pillow's."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 36, 4), np.uint8))


@pytest.fixture
def seen(flatlens, tmp_path):
    """Runs a graph that only passes its input on; sizes of -1 are the picture's own."""

    def run(picture: Path, height=-1, width=-1, channels=4, status=0):
        sizes = " ".join(f"dim {{ size: {size} }}" for size in (1, height, width, channels))
        (tmp_path / "same.pbtxt").write_text(
            "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_UINT8 } } "
            f"attr {{ key: 'shape' value {{ shape {{ {sizes} }} }} }} }} node {{ name: 'y' op: 'Identity' input: 'x' }}"
        )
        done = flatlens("run", tmp_path / "same.pbtxt", "-i", picture, "-o", tmp_path / "seen.npz", status=status)
        return done.stderr if status else np.load(tmp_path / "seen.npz")["y"][0].astype(int)

    return run


@pytest.mark.parametrize(
    ("suffix", "mode", "options"),
    [("png", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    + [("bmp", mode, {}) for mode in ("1", "L", "P", "RGB")]
    + [("jpg", mode, {}) for mode in ("L", "RGB", "CMYK")]
    + [("jpg", "RGB", {"progressive": True}), ("png", "L", {"transparency": 128})],
)
def test_every_kind_of_file_gives_its_pixels_and_a_cut_one_none(seen, tmp_path, suffix, mode, options):
    path = tmp_path / f"picture.{suffix}"
    (NOISE if "A" in mode else NOISE.convert("RGB")).convert(mode).save(path, **options)
    np.testing.assert_allclose(seen(path), Image.open(path).convert("RGBA"), rtol=0, atol=suffix == "jpg")
    whole = path.read_bytes()
    for size in (len(whole) // 2, len(whole) - 20):
        path.write_bytes(whole[:size])
        assert "cannot decode the picture" in seen(path, status=2)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_upright(seen, tmp_path, suffix, orientation):
    path, exif = tmp_path / f"picture.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    NOISE.convert("RGB").save(path, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(path))
    np.testing.assert_allclose(seen(path, channels=3), upright, rtol=0, atol=suffix == "jpg")
    np.testing.assert_allclose(seen(path, 6, 12, 3), upright.resize((12, 6), Image.Resampling.BOX), rtol=0, atol=1)


@pytest.mark.parametrize(("size", "method"), [((12, 6), Image.Resampling.BOX), ((50, 61), Image.Resampling.BILINEAR)])
def test_each_channel_is_resized_by_itself(seen, tmp_path, size, method):
    NOISE.save(tmp_path / "picture.png")
    expected = np.stack([band.resize(size, method) for band in NOISE.split()], axis=-1)
    np.testing.assert_allclose(seen(tmp_path / "picture.png", size[1], size[0]), expected, rtol=0, atol=1)


def test_a_photograph_of_48_megapixels_is_read(seen, tmp_path):
    NOISE.convert("RGB").resize((8064, 6048), Image.Resampling.NEAREST).save(tmp_path / "photo.jpg")
    expected = Image.open(tmp_path / "photo.jpg").resize((224, 224), Image.Resampling.BOX)
    np.testing.assert_allclose(seen(tmp_path / "photo.jpg", 224, 224, 3), expected, rtol=0, atol=1)
