import os

import numpy as np
import pytest


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two worker processes. Dask's defaults would listen beyond loopback."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def crash_once(client, tmp_path):
    """A function that ends the first worker to call it; the test must get that far."""
    marker, test_process = tmp_path / "crashed", os.getpid()

    def crash(value=None):
        assert os.getpid() != test_process
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return value
        os._exit(1)

    client.wait_for_workers(2, timeout=120)
    before = set(client.nthreads())
    yield crash
    assert marker.exists()
    assert before - set(client.nthreads())


@pytest.fixture
def data():
    """Scores with zeros, true labels, and whole weights, whose sums are exact."""
    rng = np.random.default_rng(0)
    y = (rng.random((600, 6)) < [0.5, 0.3, 0.2, 0.1, 0.02, 0]).astype(int)
    scores = np.maximum(0.4 * y + rng.normal(np.arange(6) / 20, 0.2, y.shape), 0)
    return scores.astype(np.float32), y, rng.integers(0, 4, len(y)).astype(float)
