import threading
from pathlib import Path

import pytest

from bratskit.base.batch import pipelined
from bratskit.base.errors import BratsError
from bratskit.base.files import staged_folder


def test_a_failure_while_writing_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "a" / "b") as staged:
        (staged / "one").write_text("1")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_that_cannot_be_replaced_keeps_the_whole_old_result(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text("old")
    rename = Path.rename

    def locked(source, target):
        if source.parts[-2:] == ("new", "b"):
            raise PermissionError(13, "Permission denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(BratsError, match="Permission denied"), staged_folder(tmp_path) as staged:
        for name in "ab":
            (staged / name).write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_a_pipeline_keeps_order_reports_failures_and_reads_only_a_little_ahead():
    started = []

    def first(item):
        started.append(item)
        if item == 2:
            raise BratsError("two")
        return item

    for done, outcome in enumerate(pipelined(range(8), first, lambda item: -item)):
        assert str(outcome) == ("two" if done == 2 else str(-done))
        assert len(started) <= done + 2


def test_a_wide_pipeline_works_on_items_at_the_same_time_and_keeps_their_order():
    both_started = threading.Barrier(2, timeout=60)

    def meet(item):
        both_started.wait()
        return item

    assert list(pipelined(range(6), meet, width=2)) == list(range(6))
