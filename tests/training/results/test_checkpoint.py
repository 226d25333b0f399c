import json
import shutil

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import TOY_MODEL

from zhuyi.training.results.checkpoint import CHECKPOINT_FILE, read_checkpoint, write_checkpoint

EVERY_CHOICE = {
    "--from": "en",
    "--to": "zh-Hant",
    "--preset": "base",
    "--init": "a model",
    "--encoder": "bert",
    "--teacher": "t5",
    "--seed": "1",
    "--weights": "2.0,0.5",
    "--vectors": "both.vec",
    "--vectors target": "my words.vec",
    "--set dropout": "0.2",
    "--set learning_rate": "null",
    "--both-ways": "",
}


def test_format_1_opens_whole_and_survives_being_saved_again(tmp_path):
    path = shutil.copytree(TOY_MODEL, tmp_path / "model") / CHECKPOINT_FILE
    with safe_open(path, "pt") as file:
        record = json.loads(file.metadata()["run"]) | {"choices": EVERY_CHOICE, "samples": [{"every": 4}]}
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    save_file(tensors, path, {"run": json.dumps(record)})
    plan, state, found = checkpoint = read_checkpoint(tmp_path / "model")
    assert (record["format"], plan.choices.as_typed()) == (1, EVERY_CHOICE)
    assert record.keys() - {"format"} <= {*plan.__struct_fields__, *state.__struct_fields__}
    assert (plan.choices.weights, plan.samples[0].every, plan.command) == ((2, 0.5), 4, record["command"])
    assert (state.step, len(state.history), found.keys()) == (
        record["step"],
        len(record["history"]),
        tensors.keys(),
    )
    assert plan.recipe.min_faithfulness == plan.recipe.marker_rate == 0
    write_checkpoint(tmp_path / "model", checkpoint)
    assert read_checkpoint(tmp_path / "model")[:2] == (plan, state)
