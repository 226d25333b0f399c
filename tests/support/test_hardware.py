import pytest

from zhuyi.support.hardware import container_quota


@pytest.mark.parametrize(("content", "cores"), [("150000 100000\n", 2), ("max 100000\n", None)])
def test_a_containers_quota_limits_the_threads(tmp_path, content, cores):
    (tmp_path / "cpu.max").write_text(content)
    assert container_quota(tmp_path) == cores
