import asyncio
import os
import tracemalloc
from types import SimpleNamespace

import pytest

from tests.support import eventually, run_cli
from tests.support.crew import shell_runner
from wakeboard.worker import logs


async def test_a_worker_deletes_logs_that_are_older_than_it_keeps(crew):
    worker = await crew.start({"name": "echo", "runner": shell_runner("cat")}, worker={"keep_logs": "7d"})
    old, recent = [(await crew.ended(await crew.add("echo"))).id for _ in range(2)]
    worker.terminate()
    await asyncio.to_thread(worker.wait)
    folder = crew.data_dir / "logs"
    for session_id, days in [(old, 8), (recent, 6)]:
        path = folder / f"{session_id}.log"
        os.utime(path, (0, path.stat().st_mtime - days * 86_400))

    await crew.start_worker()
    await eventually(lambda: old not in (folder / "index.jsonl").read_text())
    assert [path.stem for path in folder.glob("*.log")] == [recent]
    assert recent in run_cli("logs", data=crew.data_dir).stdout


@pytest.mark.parametrize(
    ("bounds", "oldest"), [({"MOST_LOGS": 2}, 0), ({"MAX_FOLDER_BYTES": 250}, 0), ({}, 3)], ids=["count", "size", "age"]
)
def test_each_bound_keeps_the_newest_logs_and_those_of_live_runs(tmp_path, monkeypatch, bounds, oldest):
    for name, value in bounds.items():
        monkeypatch.setattr(logs, name, value)
    live, *ended = [logs.RunLog(tmp_path, SimpleNamespace(id=f"ses_{n}", agent="a", card_id=None)) for n in range(5)]
    for number, log in enumerate([live, *ended]):
        log.write(b"x" * 100)
        os.utime(tmp_path / f"ses_{number}.log", (number, number))
    for log in ended:
        log.close()

    logs.prune(tmp_path, oldest)
    live.close()
    assert [entry.session_id for entry in logs.entries(tmp_path)] == ["ses_0", "ses_3", "ses_4"]
    assert len((tmp_path / "index.jsonl").read_text().splitlines()) == len(list(tmp_path.glob("*.log"))) == 3


def test_pruning_takes_under_500_bytes_a_log(tmp_path):
    folder = tmp_path / "logs"
    logs.prune(folder, 0)  # There is no folder before the first run.
    for number in range(2000):
        logs.RunLog(folder, SimpleNamespace(id=f"ses_{number:026}", agent="a", card_id=None)).close()

    tracemalloc.start()
    try:
        logs.prune(folder, 0)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak / 2000 < 500
