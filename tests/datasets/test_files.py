import bz2
import gzip
import lzma

import numpy as np
import pytest

from sklearn_thresh.datasets import (
    _files,
    load_arff_file,
    load_fasttext_file,
    load_xmc_file,
)

SAMPLES = {
    load_arff_file: b"@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute 'x y' real\n"
    b"@attribute c {u,'v w'}\n@data\n1,0.5,u\n{1 2,2 'v w'}\n",
    load_xmc_file: b"2 3 1\n0 0:0.5 2:1\n1:2\n",
    load_fasttext_file: b"__label__a one two\nthree\n",
}
readers = pytest.mark.parametrize("load", SAMPLES)


@readers
@pytest.mark.parametrize(
    ("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)]
)
def test_compressed_files(tmp_path, load, suffix, codec):
    path = tmp_path / f"sample.{suffix}"
    packed = codec.compress(SAMPLES[load])
    path.write_bytes(packed)
    assert load(path).target.toarray().tolist() == [[1], [0]]
    for damaged in (packed[:-5], SAMPLES[load]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cannot be decompressed"):
            load(path)


@readers
def test_an_archive_that_expands_without_bound_is_refused(tmp_path, load):
    path = tmp_path / "bomb.gz"
    path.write_bytes(gzip.compress(b"\n" * 2**20) * 2000)
    with pytest.raises(ValueError, match="expands to more than 200 times"):
        load(path)


@readers
def test_an_endless_line_is_refused(write, monkeypatch, load):
    monkeypatch.setattr(_files, "MAX_LINE_LENGTH", 100)
    with pytest.raises(ValueError, match="line 1: longer than the limit"):
        load(write("0" * 200))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(write, encoding):
    path = write("__label__crème text", encoding=encoding)
    with pytest.raises(ValueError, match="Save it as UTF-8"):
        load_fasttext_file(path)
    assert list(load_fasttext_file(path, encoding=encoding).target_names) == ["crème"]


@readers
def test_a_mangled_file_is_read_or_refused_by_name(tmp_path, load):
    rng, path = np.random.default_rng(0), tmp_path / "mangled"
    refusals = []
    for _ in range(100):
        content = bytearray(SAMPLES[load])
        for at in rng.integers(len(content) - 4, size=2):
            content[at : at + rng.integers(3)] = [
                rng.choice(list(b" \n,:'{}%\\9-\xff"))
            ]
        path.write_bytes(content)
        try:
            dataset = load(path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            dataset.target.check_format()
            assert dataset.target.shape[1] == len(dataset.target_names)
    assert refusals
    assert all(message.startswith(str(path)) for message in refusals)
