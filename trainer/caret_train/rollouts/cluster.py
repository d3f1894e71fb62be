"""A Ray cluster: the user's, or one of our own that only this user, on this machine, can reach."""

import logging
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from unittest import mock

from ..errors import TrainingError

OBJECT_STORE_BYTES = 2**30  # Larger weights spill to disk.


def keep_ray_local() -> None:
    """Ray reads these as it is imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On Linux too, this means loopback.
    os.environ["RAY_AUTH_MODE"] = "token"
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))


def without_api_server() -> AbstractContextManager[object]:
    """Even with its dashboard and its usage reports off, that asks clouds' metadata addresses."""
    return mock.patch("ray._private.node.Node.start_api_server")


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A caller who has connected already keeps their connection."""
    import ray

    if ray.is_initialized():
        yield
        return
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        if address:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        else:
            with without_api_server():
                ray.init(
                    "local",
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    object_store_memory=OBJECT_STORE_BYTES,
                )
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise TrainingError(f"Ray cannot be used at '{address or 'local'}': {error}") from error
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_termination)  # Ray's own would lose the checkpoint.
    try:
        yield
    finally:
        ray.shutdown()
