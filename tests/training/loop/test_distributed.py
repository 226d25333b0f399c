"""Real ranks over gloo on the loopback address, started by torchrun."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest
from support import TINY_OPTIONS, TOY_OPTIONS, toy_pairs, write_pairs
from training.running import assert_same_weights, train

import zhuyi
from zhuyi.training.ranks import Ranks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")

# Dropout is drawn by each rank for itself, so only runs without it can be equal.
EXACT = {"dropout": 0, "weights_dtype": "float32", "warmup_steps": 2}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "toy.tsv", toy_pairs(200))


@pytest.fixture
def torchrun():
    """Starts one host's agent. All that it started is killed when the test ends."""

    def kill(process):
        with suppress(psutil.NoSuchProcess):
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                member.kill()

    def start(launch, arguments, settings, **env):
        assignments = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        command = [sys.executable, "-m", "torch.distributed.run", "--local-addr", "127.0.0.1", *launch]
        command += [
            "-m",
            "zhuyi",
            "train",
            *arguments,
            *TOY_OPTIONS,
            *TINY_OPTIONS,
            *assignments,
            "--device",
            "cpu",
        ]
        env = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", **env}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = stack.enter_context(subprocess.Popen(list(map(str, command)), env=env, **pipes))
        stack.callback(kill, process)
        return process

    with ExitStack() as stack:
        yield start


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def two_ranks():
    return ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", free_port()]


def test_every_example_goes_to_one_rank():
    for size, count in ((2, 1), (2, 4), (3, 2), (8, 1)):
        batches = [list(range(10 * n, 10 * n + 5)) for n in range(count)]
        shares = [part for rank in range(size) for part in Ranks(None, rank, size).share(batches)]
        assert sorted(x for part in shares for x in part) == [x for batch in batches for x in batch]
        assert len(shares) == size * count


@pytest.mark.parametrize(("optimizer", "rate"), [("adam", 1), ("normuon", 0.003)])
def test_two_ranks_make_the_updates_of_one_process(data, tmp_path, torchrun, optimizer, rate):
    """Three batches a step do not go round, and the ranks' shares differ in tokens."""
    settings = EXACT | {
        "accumulate": 3,
        "optimizer": optimizer,
        "adam_epsilon": 1,
        "clip_norm": 0,
        "learning_rate": rate,
    }
    test = write_pairs(tmp_path / "test.tsv", toy_pairs(3, seed=9))
    process = torchrun(two_ranks(), [data, "-o", tmp_path / "two", "--steps", 4, "--test", test], settings)
    one, _ = train(data, tmp_path / "one", steps=4, settings=settings, test=test)
    log = process.communicate(timeout=200)[0]
    assert process.returncode == 0, log
    assert log.count("in each of 2 ranks") == log.count(str(one.scores[0])) == 1
    # With so large an epsilon, Adam's step is in proportion to the gradient, and a wrong scale would show.
    assert_same_weights(tmp_path / "one", tmp_path / "two", tolerance=1e-5)


def test_the_ranks_stop_together_when_the_time_is_up(data, tmp_path, torchrun):
    process = torchrun(two_ranks(), [data, "-o", tmp_path, "--time", "8s"], {})
    log = process.communicate(timeout=200)[0]
    assert (process.returncode, log.count("Trained for")) == (0, 1), log
    zhuyi.load(tmp_path)


def test_two_hosts_survive_a_killed_rank(data, tmp_path, torchrun):
    """Each host has an agent, a cache and an output folder of its own."""
    settings, port = EXACT | {"validate_every": 40}, free_port()
    launch = [
        "--nnodes",
        2,
        "--nproc-per-node",
        1,
        "--max-restarts",
        3,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
    ]
    hosts = [
        torchrun(
            [*launch, "--node-rank", rank],
            [data, "-o", tmp_path / f"model{rank}", "--steps", 120],
            settings,
            ZHUYI_HOME=str(tmp_path / f"home{rank}"),
        )
        for rank in (0, 1)
    ]
    next(line for line in hosts[0].stdout if line.startswith("step 40  validation"))
    (worker,) = psutil.Process(hosts[1].pid).children()
    worker.send_signal(signal.SIGKILL)
    logs = [host.communicate(timeout=200)[0] for host in hosts]
    assert [host.returncode for host in hosts] == [0, 0], logs
    assert 40 <= int(re.search(r"Resuming from step (\d+)", logs[0])[1]) < 120
    assert not (tmp_path / "model1").exists()
    alone, _ = train(data, tmp_path / "alone", steps=120, settings=settings)
    assert "Trained for 120 steps" in logs[0]
    assert zhuyi.load(tmp_path / "model0").score(*toy_pairs(1)[0]) == pytest.approx(
        zhuyi.load(alone).score(*toy_pairs(1)[0]), abs=0.1
    )
