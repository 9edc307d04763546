"""The swap of a study's folder: never a mixture of two runs, never a user's file lost."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from lesionflow.cache.publishing import is_published, publish, recover
from lesionflow.errors import InputError

OLD = {"metrics.csv": b"old 1", "gone.csv": b"old 2", "figures/deep/a.svg": b"old 3", "models/m.json": b"old 4"}
NEW = {"metrics.csv": b"new 1", "added.csv": b"new 2", "figures/b.svg": b"new 3", "models/m.json": b"new 4"}
USERS = {"notes.txt": b"user 1", "figures/mine.png": b"user 2", "drafts/v1/paper.tex": b"user 3", ".hidden": b"user 4"}
CLASHES = {"models/m.json": b"user 5", "added.csv": b"user 6"}  # one of ours edited, and a name that we come to use


class Killed(BaseException):
    pass


def contents(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name != "run.json"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def used_folder(parent, files=USERS | CLASHES):
    folder = parent / "study"
    publish(folder, OLD, {"digest": "old"})
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def dies_at(step, action):
    """Whether the action got as far as its `step`th change to the file system."""
    steps = count()

    def guarded(function):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for owner, name in (os, "rename"), (os, "unlink"), (os, "rmdir"), (os, "mkdir"), (Path, "write_bytes"):
            patch.setattr(owner, name, guarded(getattr(owner, name)))
        action()
        return False
    return True


def test_a_crash_at_any_step_and_another_while_recovering(tmp_path):
    expected = NEW | USERS | {f"kept/1/{name}": content for name, content in CLASHES.items()}
    for first in count():
        for second in count():
            folder = used_folder(tmp_path / f"{first}-{second}")
            died = dies_at(first, lambda folder=folder: publish(folder, NEW, {"digest": "new"}))
            assert_one_run(folder)
            died_again = dies_at(second, lambda folder=folder: recover(folder))
            assert_one_run(folder)
            recover(folder)
            assert set((USERS | CLASHES).values()) <= set(contents(folder).values())
            if not is_published(folder, "new"):
                publish(folder, NEW, {"digest": "new"})
            assert contents(folder) == expected
            assert {path.name for path in folder.parent.iterdir() if path.is_dir()} == {"study"}
            assert not (folder / "figures/deep").exists()
            if not died_again:
                break
        if not died:
            assert first > 20
            break


def assert_one_run(folder):
    ours = {content for content in contents(folder).values() if not content.startswith(b"user")}
    assert ours in (set(), set(OLD.values()) - {b"old 4"}, set(NEW.values()))


def test_each_edited_version_is_kept(tmp_path):
    folder = used_folder(tmp_path, {})
    for version in b"first", b"second":
        (folder / "metrics.csv").write_bytes(version)
        assert not is_published(folder, "old")
        publish(folder, OLD, {"digest": "old"})
    assert contents(folder) == OLD | {"kept/1/metrics.csv": b"first", "kept/2/metrics.csv": b"second"}


def test_a_folder_that_we_never_published_keeps_all_it_has(tmp_path):
    (tmp_path / "study/empty").mkdir(parents=True)
    (tmp_path / "study/run.json").write_text('{"files": ["theirs"]}')
    (tmp_path / "study/metrics.csv").write_text("theirs")
    publish(tmp_path / "study", NEW, {"digest": "new"})
    assert contents(tmp_path / "study") == NEW | {"kept/1/metrics.csv": b"theirs"}
    assert "theirs" in (tmp_path / "study/kept/1/run.json").read_text()
    assert (tmp_path / "study/empty").is_dir()


def test_nothing_behind_a_users_link_is_touched(tmp_path):
    folder = used_folder(tmp_path, {})
    (folder / "figures").rename(tmp_path / "for_the_paper")
    (folder / "figures").symlink_to(tmp_path / "for_the_paper")
    (folder / "dangling").symlink_to("nowhere")
    publish(folder, NEW, {"digest": "new"})
    assert contents(tmp_path / "for_the_paper") == {"deep/a.svg": b"old 3"}
    assert (folder / "kept/1/figures").is_symlink() and (folder / "dangling").is_symlink()
    assert is_published(folder, "new")


def test_a_study_folder_that_is_a_link_stays_one(tmp_path):
    target = used_folder(tmp_path / "other_disk", USERS)
    (tmp_path / "study").symlink_to(target)
    publish(tmp_path / "study", NEW, {"digest": "new"})
    assert (tmp_path / "study").is_symlink()
    assert contents(target) == NEW | USERS


def test_a_file_in_the_folders_place_is_refused(tmp_path):
    (tmp_path / "study").write_text("theirs")
    with pytest.raises(InputError, match="is a file"):
        recover(tmp_path / "study")
