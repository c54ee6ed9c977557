import pytest

from gaitscope.errors import InputError
from gaitscope.storage.staging import staging


def test_a_stage_has_the_rights_of_any_new_folder(tmp_path):
    (tmp_path / "plain").mkdir()
    with staging(tmp_path / "result") as stage:
        assert stage.stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert [path.name for path in tmp_path.iterdir()] == ["plain"]


def test_a_file_that_is_open_elsewhere_is_named_as_a_cause(tmp_path):
    with pytest.raises(InputError, match="open in another program"), staging(tmp_path / "result"):
        raise PermissionError(13, "Access is denied")
