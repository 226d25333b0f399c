"""A network with its optimisers and its running average: one update at a time."""

import copy
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.errors import ZhuyiError
from zhuyi.models.settings import ModelSettings
from zhuyi.models.weights import as_float32, as_stored
from zhuyi.nn.network import Network
from zhuyi.nn.variants.kinds import build_network
from zhuyi.support.notices import notify
from zhuyi.training.optimisation.frozen_encoder import RememberingTransformer
from zhuyi.training.optimisation.memory import fitting_tokens, padded_tokens, pieces
from zhuyi.training.optimisation.objective import batch_loss, target_tokens
from zhuyi.training.optimisation.optimizers import TABLES, is_of_encoder, make_optimizers, set_rate
from zhuyi.training.optimisation.sampled_softmax import Candidates
from zhuyi.training.optimisation.sparse_feed_forward import skip_zeros
from zhuyi.training.ranks import Ranks
from zhuyi.training.state import Model


class Learner:
    def __init__(
        self,
        network: Network,
        settings: ModelSettings,
        recipe: Recipe,
        ranks: Ranks,
        given_rows: Mapping[str, Tensor],  # of each table, those that word vectors filled
    ) -> None:
        self.network = network.train()
        self._settings, self._recipe, self._ranks = settings, recipe, ranks
        self._fixed_rows = {name: rows.to(ranks.device) for name, rows in given_rows.items()}
        self._frozen = self._freeze()
        self.average = copy.deepcopy(network, {id(tensor): tensor for tensor in self._frozen.values()})
        self.average.eval().requires_grad_(False)
        self._optimizers = make_optimizers(network, recipe, ranks.map)
        self._learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._tables = [p for name, p in network.named_parameters() if name in TABLES and p.requires_grad]
        if ranks.device.type == "cpu":
            # A batch uses few of a table's rows. Its gradient comes as those alone, and is added to zeros.
            for table in filter(None, (network.embedding, network.source_embedding)):
                table.sparse = True
            skip_zeros(network)
        self._most_tokens = fitting_tokens(network.config, ranks.device)

    def _freeze(self) -> dict[str, Tensor]:
        """What is frozen is left out of checkpoints, and so is rounded now to what the model folder holds."""
        recipe, frozen = self._recipe, {}
        for name, parameter in self.network.named_parameters():
            is_whole_table = recipe.freeze_embeddings and not self._fixed_rows and name in TABLES
            if is_whole_table or (recipe.freeze_encoder and is_of_encoder(name)):
                frozen[name] = parameter.requires_grad_(False)
                stored = as_stored({name: parameter.cpu().numpy()}, recipe.weights_dtype)
                parameter.copy_(torch.from_numpy(as_float32(stored)[name]))
        return frozen

    def update(
        self,
        batches: Sequence[Sequence[Example]],
        rate: float,
        candidates: Sequence[Candidates] | None = None,
    ) -> Tensor:
        """One step down the gradient of the mean loss per token, over all the ranks' shares of `batches`.

        Returns that loss, unsmoothed, still on the device: nothing here waits for a GPU.
        """
        tokens = sum(map(target_tokens, batches))
        surprise = self._gradients(self._ranks.share(batches), tokens, candidates)
        self._ranks.add_up([surprise, *(p.grad for p in self._learning if p.grad is not None)])
        if self._recipe.clip_norm:
            torch.nn.utils.clip_grad_norm_(self._learning, self._recipe.clip_norm)
        tables = {self.network.get_parameter(name).data: rows for name, rows in self._fixed_rows.items()}
        before = [table[rows] for table, rows in tables.items()]
        for optimizer in self._optimizers:
            set_rate(optimizer, rate)
            optimizer.step()
        for (table, rows), kept in zip(tables.items(), before, strict=True):
            table.index_copy_(0, rows, kept)
        return surprise / tokens

    def _gradients(
        self, batches: Sequence[Sequence[Example]], tokens: int, candidates: Sequence[Candidates] | None
    ) -> Tensor:
        """Sets them, and returns the summed -log p. Out of memory, it begins again with smaller pieces."""
        while True:
            self.network.zero_grad()
            for table in self._tables:
                table.grad = torch.zeros_like(table)
            surprise, piece = torch.zeros((), device=self._ranks.device), None
            try:
                for number, batch in enumerate(batches):
                    for piece in pieces(batch, self._most_tokens):
                        surprise += self._backward(piece, tokens, candidates[number] if candidates else None)
                break
            except torch.OutOfMemoryError:
                if piece is None or len(piece) == 1:
                    raise ZhuyiError(
                        "The device runs out of memory on a single pair. "
                        "Choose a smaller network, or --set max_length lower."
                    ) from None
                self._most_tokens = padded_tokens(piece) // 2
            torch.cuda.empty_cache()  # only now, when the error has let go of the tensors
            notify(f"Out of memory. Steps stay the same, but take {self._most_tokens:,} tokens at a time.")
        for parameter in self._learning:
            if parameter.grad is None:  # this rank's share was empty
                parameter.grad = torch.zeros_like(parameter)
        return surprise

    def _backward(self, batch: Sequence[Example], tokens: int, candidates: Candidates | None) -> Tensor:
        recipe = self._recipe
        loss, surprise = batch_loss(
            self.network, self._settings, batch, recipe.label_smoothing, candidates, recipe.cpu_bfloat16
        )
        torch.autograd.backward(loss / tokens)
        return surprise

    @torch.no_grad()
    def move_average(self, weight: float) -> None:
        means, latest = ([*each.parameters(), *each.buffers()] for each in (self.average, self.network))
        for mean, tensor in zip(means, latest, strict=True):
            if mean is not tensor:
                mean.lerp_(tensor, weight) if mean.is_floating_point() else mean.copy_(tensor)

    def learned(self, network: Network, prefix: str = "") -> dict[str, Tensor]:
        weights = network.state_dict()
        return {prefix + name: tensor for name, tensor in weights.items() if name not in self._frozen}

    def completed(self, learned: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: tensor.detach() for name, tensor in self._frozen.items()} | learned

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs, as flat names and tensors."""
        tensors = self.learned(self.network, "network.") | self.learned(self.average, "average.")
        tensors |= {f"fixed.{name}": rows for name, rows in self._fixed_rows.items()}
        for number, optimizer in enumerate(self._optimizers):
            for index, entries in optimizer.state_dict()["state"].items():
                tensors.update({f"optimizer{number}.{index}.{key}": value for key, value in entries.items()})
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.network.load_state_dict(self.completed(section(tensors, "network")))
        self.average.load_state_dict(self.completed(section(tensors, "average")))
        for number, optimizer in enumerate(self._optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for name, value in section(tensors, f"optimizer{number}").items():
                index, key = name.split(".")
                state.setdefault(int(index), {})[key] = value
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})


def learner_for(model: Model, recipe: Recipe, ranks: Ranks) -> Learner:
    config = model.settings.architecture
    is_constant = recipe.freeze_encoder and config.encoder is not None and not config.encoder.dropout
    remembers = is_constant and ranks.device.type == "cpu"
    network = RememberingTransformer(config) if remembers else build_network(config)
    network.load_state_dict({name: torch.from_numpy(array) for name, array in model.weights.items()})
    rows = {table: torch.from_numpy(ids) for table, ids in model.frozen_rows.items()}
    return Learner(network.to(ranks.device), model.settings, recipe, ranks, rows)


def section(tensors: dict[str, Tensor], name: str) -> dict[str, Tensor]:
    """The tensors under `name.`, without that prefix."""
    return {
        key.removeprefix(f"{name}."): value for key, value in tensors.items() if key.startswith(f"{name}.")
    }
