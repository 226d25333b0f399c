import subprocess
import sys

from support import random_model


def test_what_the_converting_process_finds_wrong_reaches_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path / "home"))  # where no sound copy has been converted yet
    weights = random_model(tmp_path).path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    command = [sys.executable, "-m", "zhuyi", "translate", "-m", tmp_path, "a cat"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith(f"Error: {weights} is damaged: its numbers do not match")
