"""The default as an ONNX file: its size, its agreement with Python, and one row's time.

usage: python -m benchmarks.speed.exported FOLDER...

Sets of more than 1,000 labels are left out. Times are the best of several, on one
thread.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from onnxruntime import InferenceSession, SessionOptions
from threadpoolctl import threadpool_limits

from sklearn_thresh import AutoThresholder, export_onnx

from .._common import best_time, dense, folder_parser, load_split
from .._tables import table
from .report import duration

MOST_LABELS, N_CALLS = 1000, 100


def measure(X, y, X_test, _):
    model, rows = AutoThresholder(random_state=0).fit(X, dense(y)), dense(X_test)
    options = SessionOptions()
    options.intra_op_num_threads = 1
    with TemporaryDirectory() as folder:
        export_onnx(model, path := Path(folder, "model.onnx"))
        session, size = InferenceSession(path, options), path.stat().st_size

    def exported(scores):
        return session.run(["labels"], {"scores": scores})[0]

    def one_row(predict):
        return best_time(lambda: [predict(row[None]) for row in rows[:N_CALLS]], 5)

    labels = model.predict(X_test)
    times = [one_row(predict) / N_CALLS for predict in (exported, model.predict)]
    return (
        f"{size / 1000:,.0f}",
        f"{(exported(rows) != labels).sum()}/{labels.sum():,}",
        *map(duration, times),
    )


if __name__ == "__main__":
    header = "File (kB)", "Labels that differ", "ONNX Runtime", "Python"
    with threadpool_limits(1), table("onnx", "Scores", *header) as add:
        for folder in folder_parser(__doc__).parse_args().folders:
            if (split := load_split(folder, "S"))[1].shape[1] <= MOST_LABELS:
                add(folder.name, *measure(*split))
