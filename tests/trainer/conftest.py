"""These tests run in the trainer's own environment, on tiny models with random weights."""

import os

import pytest
from caret_train.rollouts.cluster import keep_ray_local, without_api_server
from mock_provider import MockProvider
from training_fixtures import ROOT, Project, make_guesser

keep_ray_local()
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["CARET_BINARY"] = str(ROOT / os.environ.get("CARET_BINARY", "build/bin/caret"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path, monkeypatch)


@pytest.fixture(scope="session")
def provider():
    """One for the session, as the cluster's processes inherit its address."""
    with MockProvider() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def cluster(provider):
    """Two nodes on loopback, to which this process is connected. Gives the address."""
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100_000_000}
    with without_api_server():
        nodes = Cluster(True, head_node_args={**node, "include_dashboard": False})
    try:
        nodes.add_node(**node)
        ray.init(nodes.address, log_to_driver=False)
        yield nodes.address
    finally:
        ray.shutdown()
        nodes.shutdown()


@pytest.fixture(scope="session")
def guessers(cluster, provider, tmp_path_factory):
    """By architecture: a model that has learned from a teacher to name one of the files."""
    with pytest.MonkeyPatch.context() as patch:
        project = Project(tmp_path_factory.mktemp("teaching"), patch)
        return {name: make_guesser(project, provider, name) for name in ("qwen2", "qwen3moe")}
