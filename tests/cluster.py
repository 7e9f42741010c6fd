"""A Dask cluster of worker processes on loopback."""

import multiprocessing
import sys
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster
from distributed.utils import get_mp_context

PATIENCE = 120  # seconds; reached only if something is broken

if sys.platform == "linux":
    # Workers fork from one process that has done their imports, which take seconds.
    dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"})
    get_mp_context()  # sets a list of its own, on the first call
    multiprocessing.set_forkserver_preload(
        ["distributed", "dask.bag", "dask.dataframe", "confest.ranking", "confest.rules", "pytest"]
    )


@contextmanager
def cluster_client(n_workers):
    """A stopped worker is not replaced: a new one would wake a scheduler that has stalled."""
    loopback = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", **loopback
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(lambda dask_worker: dask_worker.close_gracefully(), nanny=True)
        yield client
