"""The processes that train one model together, under torchrun. A lone process is the only rank.

Every rank holds the whole network and works on its share of each step. Rank 0, the leader, makes every
decision and writes every file.
"""

import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from zhuyi.errors import ZhuyiError
from zhuyi.support.hardware import thread_count, torch_device

T = TypeVar("T")

# The others wait while the leader prepares and validates, which no one can put a bound on. A rank that dies
# closes its connections, and that is noticed at once.
_PATIENCE = timedelta(days=30)


class LostContact(ZhuyiError):
    pass


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    size: int = 1
    threads: int = 1  # of each
    restarts: int = 0  # how often torchrun has started the ranks again
    _talk: "distributed.ProcessGroup | None" = None  # on the CPU, so that a decision never waits for a GPU

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    @property
    def engine_device(self) -> str:
        """Where a translator should run beside training."""
        return "cpu" if self.device.type == "cpu" else "auto"

    def from_leader(self, work: Callable[[], T]) -> T:
        """Only the leader does `work`, and all get its result."""
        if self.size == 1:
            return work()
        box = [work() if self.is_leader else None]
        with self._contact():
            distributed.broadcast_object_list(box, src=0, group=self._talk, device=torch.device("cpu"))
        return box[0]  # type: ignore[return-value]

    def highest(self, *numbers: float) -> list[float]:
        """Of each number, over the ranks."""
        if self.size == 1:
            return list(numbers)
        together = torch.tensor(numbers, dtype=torch.float64)
        with self._contact():
            distributed.all_reduce(together, distributed.ReduceOp.MAX, group=self._talk)
        return together.tolist()

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Each tensor becomes its sum over the ranks, in one message."""
        if self.size == 1:
            return
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        with self._contact():
            distributed.all_reduce(flat)
        for tensor, total in zip(
            tensors, torch.split(flat, [tensor.numel() for tensor in tensors]), strict=True
        ):
            tensor.copy_(total.view_as(tensor))

    def map(self, work: Callable[[Tensor], Tensor], stack: Tensor) -> Tensor:
        """`work(stack)`, where it turns each entry into one of the same shape. Every rank does a part."""
        if self.size == 1:
            return work(stack)
        results = stack.new_empty(stack.shape)
        parts = results.tensor_split(self.size)
        parts[self.rank].copy_(work(stack.tensor_split(self.size)[self.rank]))
        with self._contact():
            for rank, part in enumerate(parts[: len(stack)]):
                distributed.broadcast(part, rank)
        return results

    def share(self, batches: Sequence[Sequence[T]]) -> list[Sequence[T]]:
        """This rank's part of each batch: whole batches if they go round evenly, else a part of each."""
        if len(batches) % self.size == 0:
            return [batch if at % self.size == self.rank else [] for at, batch in enumerate(batches)]
        return [batch[self.rank :: self.size] for batch in batches]

    @contextmanager
    def _contact(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise LostContact(
                f"Rank {self.rank} lost contact with another rank, whose own log says why it stopped. "
                "To go on from the last checkpoint, start all the ranks again with --resume."
            ) from error


@contextmanager
def joined_ranks(device_name: str, threads: int | None) -> Iterator[Ranks]:
    """The ranks that torchrun's environment describes, or that the caller has set up already."""
    is_ours = not (distributed.is_available() and distributed.is_initialized())
    size = int(os.environ.get("WORLD_SIZE", "1")) if is_ours else distributed.get_world_size()
    device, threads = torch_device(device_name), thread_count(threads)
    restarts = int(os.environ.get("TORCHELASTIC_RESTART_COUNT", "0"))
    torch.set_num_threads(threads)
    if size == 1:
        yield Ranks(device, threads=threads, restarts=restarts)
        return
    if device.type == "mps":
        if device_name == "mps":
            raise ZhuyiError("Several ranks cannot share MPS. Use --device cpu, or leave torchrun out.")
        device = torch.device("cpu")
    if device.type == "cuda":
        device = device if ":" in device_name else torch_device(f"cuda:{os.environ.get('LOCAL_RANK', '0')}")
        torch.cuda.set_device(device)
    if is_ours:
        _join("nccl" if device.type == "cuda" else "gloo")
    try:
        talk = distributed.new_group(backend="gloo", timeout=_PATIENCE)
        ranks = Ranks(device, distributed.get_rank(), size, threads, _talk=talk)
        yield replace(ranks, restarts=int(ranks.highest(restarts)[0]))
    finally:
        if is_ours:
            distributed.destroy_process_group()


def _join(backend: str) -> None:
    from torch.distributed.rendezvous import rendezvous

    try:
        store, rank, size = next(rendezvous("env://"))
        own = distributed.PrefixStore(_name_of_this_start(store, rank, size), store)  # type: ignore[attr-defined]
        distributed.init_process_group(backend, store=own, rank=rank, world_size=size)
    except (RuntimeError, ValueError) as error:
        raise ZhuyiError(
            f"WORLD_SIZE is set, but the ranks could not find each other: {str(error).splitlines()[0]} "
            "Start them with torchrun, and check that the hosts can reach one another."
        ) from error


def _name_of_this_start(store: Any, rank: int, size: int) -> str:
    """A name that these ranks alone know. torchrun's store outlives a restart, with the addresses of the dead
    ranks in it; and its count of restarts may differ from host to host."""
    mine = secrets.token_hex(8)
    if rank:
        store.set(f"zhuyi/caller/{rank}", mine)
        name: str = store.get(f"zhuyi/answer/{mine}").decode()
        store.add(f"zhuyi/{name}/joined", 1)
        return name
    deadline = time.monotonic() + store.timeout.total_seconds()
    while store.add(f"zhuyi/{mine}/joined", 0) < size - 1:
        if time.monotonic() > deadline:
            raise RuntimeError("some of them never came.")
        for other in range(1, size):
            store.set(f"zhuyi/answer/{store.get(f'zhuyi/caller/{other}').decode()}", mine)
        time.sleep(0.05)
    return mine
