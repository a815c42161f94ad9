"""Sizes past a limit are refused before memory is spent on them."""

import gzip
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sklearn_thresh import SCut, save_thresholder
from sklearn_thresh.datasets._tables import source

TAG = "tags\n9999999\n"
CAPPED = """
import resource, sys
import sklearn_thresh.cli._fit, sklearn_thresh.cli._predict
import pyarrow.parquet
# Arrow reserves address space for its threads and its pool on first use.
pyarrow.parquet.ParquetFile("list.parquet").read([])
pyarrow.array([1])
from sklearn_thresh.cli import main
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**28
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
sys.exit(any(main(command.split()) != 1 for command in sys.argv[1:]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.slow
def test_refusals_under_a_memory_cap(write):
    save_thresholder(SCut().fit(np.eye(2), np.eye(2)), "model.npz")
    write("labels.txt", f"1 {10**12}\n0:1\n")
    write("rows.txt", f"{10**12} 2\n0:1\n")
    write("index.txt", f"{10**9}:1\n")
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"0," * 2**20) * 2000)
    matrix = {"format": b"coo", "data": [1.0], "row": [0], "col": [0]}
    np.savez("wide.npz", **matrix, shape=[1, 10**12])
    np.savez("tall.npz", **matrix, shape=[10**8, 2])
    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", b"")
        archive.getinfo("header.npy").file_size = 2**40
    Path("header.npy").write_bytes(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{")
    text = pa.DictionaryArray.from_arrays(np.zeros(2**14, np.int32), ["x" * 10**6])
    for name, cells in (
        ("text", text),
        ("list", pa.ListArray.from_arrays([0, 2**14], text)),
    ):
        pq.write_table(pa.table({"id": cells}), f"{name}.parquet", store_schema=False)
    write("deep.jsonl", '{"a":' * 500 + "1" + "}" * 500)
    files = [path.name for path in Path().iterdir() if path.name != "model.npz"]
    commands = [
        *(f"fit {name} {name} -s SCut -o out.npz" for name in files),
        *(f"predict model.npz {name}" for name in files),
        "predict bomb.npz rows.txt",
        f"fit {write('s', '0:0.9')} {write('y.csv', TAG)} -o out.npz",
        f"fit s s --rules {write('r.json', '[' * 10**5)} -o out.npz",
    ]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *commands], capture_output=True, text=True
    )
    messages = done.stderr.splitlines()
    assert (done.returncode, len(messages)) == (0, len(commands)), done.stderr
    assert [message for message in messages if "limit" not in message] == []


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predict_takes_more_rows_than_can_be_held(run, frames, monkeypatch, suffix):
    frames[0].to_parquet("scores.parquet")
    save_thresholder(SCut().fit(*frames), "model.npz")
    monkeypatch.setattr(source, "MAX_HELD_VALUES", 500)
    assert "limit of 500" in run(f"evaluate model.npz scores.{suffix} labels.csv").err
    assert run(f"predict model.npz scores.{suffix}").out.count("\n") == 121
