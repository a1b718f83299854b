"""Trains, exports and simulates zoo models, and keeps each result so that a study can resume."""

import functools
import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class RunError(Exception):
    """A program failed, or an input is missing. `status` is 1 if a verification failed, and otherwise 2."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


@functools.cache
def digest(path: Path) -> str:
    """Of a file's bytes, or of those of the files under a folder."""
    if not path.exists():
        raise RunError(f"{path}: there is no such file or folder")
    total = hashlib.sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file():
            total.update(file.read_bytes())
    return total.hexdigest()


@dataclass(frozen=True)
class Trained:
    model: str
    data: Path
    weights: Path
    report: Json


@dataclass(frozen=True)
class Runs:
    """A result is filed under a hash of what it came from, and gets that name only once it is complete.

    Weights come from a model, its flags and the data's bytes; being slow to make, they outlive a rebuild.
    A simulation comes from the weights' bytes, its flags and both programs' bytes.
    """

    programs: Path
    folder: Path
    threads: int

    def train(self, model: str, data: Path, flags: str) -> Trained:
        stem = self._stem(model, digest(data), *sorted(f"{flag.strip()} " for flag in flags.split("--")))
        weights, report = stem.with_suffix(".safetensors"), stem.with_suffix(".json")
        if not weights.exists():
            report.unlink(missing_ok=True)
        command = ["train", model, "--data", data, "-o", weights, "--threads", self.threads, *flags.split()]
        return Trained(model, data, weights, self._kept(report, lambda: self._call("fxquant", *command)))

    def simulate(self, trained: Trained, export_flags: str = "", command: str = "run") -> Json:
        """What `fxsim COMMAND` reports on the test split."""

        def export_and_run() -> Json:
            name, *flags = command.split()
            if name == "run":
                flags += ["--threads", str(self.threads)]
            with tempfile.TemporaryDirectory() as scratch:
                trace = Path(scratch) / "trace.json"
                source = [trained.model, "--data", trained.data, "--weights", trained.weights]
                self._call("fxquant", "export", *source, "-o", trace, *export_flags.split())
                return self._call("fxsim", name, trace, *flags)

        sources = trained.weights, trained.data, self.programs / "fxquant", self.programs / "fxsim"
        stem = self._stem(*map(digest, sources), export_flags, command)
        return self._kept(stem.with_suffix(".run.json"), export_and_run)

    def _stem(self, *sources: str) -> Path:
        return self.folder / hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]

    def _kept(self, path: Path, compute: Callable[[], Json]) -> Json:
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            staged = path.with_suffix(".partial")
            staged.write_text(json.dumps(compute()))
            staged.replace(path)
        result: Json = json.loads(path.read_text())
        return result

    def _call(self, program: str, *arguments: object) -> Json:
        command = [str(self.programs / program), *map(str, arguments), "--json"]
        print(*command, file=sys.stderr, flush=True)
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode != 0:
            raise RunError(f"{program} ended with status {done.returncode}", 1 if done.returncode == 1 else 2)
        result: Json = json.loads(done.stdout)
        return result
