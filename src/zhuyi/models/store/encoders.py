"""Finding the pretrained encoder that a user named."""

from functools import partial
from pathlib import Path

from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.models.importers import bert
from zhuyi.models.importers.checkpoint import Checkpoint
from zhuyi.models.store import hub
from zhuyi.models.store.lookup import is_checkpoint, is_hub_id
from zhuyi.support.caches import built_once, digest, writable_cache
from zhuyi.support.files import PathLike


def load_encoder(model: PathLike) -> bert.PretrainedEncoder:
    """From a Hugging Face folder or id."""
    require_extra("train", "tokenizers", "A BERT encoder")
    path, name = Path(model).expanduser(), str(model)
    if is_checkpoint(path):
        return bert.read(Checkpoint(path, path.resolve().name))
    if not is_hub_id(model):
        raise ZhuyiError(f"--encoder {model} is neither a Hugging Face folder nor an id such as owner/name.")
    folder = hub.cached(name, bert.files_of) or built_once(
        writable_cache("encoders") / digest(name.lower()), partial(hub.download, name, bert.files_of)
    )
    return bert.read(Checkpoint(folder, name))
