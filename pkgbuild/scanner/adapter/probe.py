"""Prints what a box must hold for this interpreter to run."""

import contextlib
import importlib
import json
import platform
import sys
import sysconfig
from pathlib import Path


def shared_libraries() -> list[str]:
    """Every name of each library that the standard library loads, such as conda's own SQLite."""
    for module in [
        "bz2",
        "ctypes",
        "decimal",
        "hashlib",
        "lzma",
        "pyexpat",
        "sqlite3",
        "ssl",
        "uuid",
        "zlib",
    ]:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)
    maps = Path("/proc/self/maps").read_text().splitlines()
    loaded = {Path(line.split(maxsplit=5)[-1]) for line in maps if ".so" in line}
    own = {path.parent for path in loaded if path.is_relative_to(Path(sys.base_prefix).resolve())}
    names = (name for folder in own for name in folder.glob("lib*.so*"))
    return sorted(str(name) for name in names if name.resolve() in loaded)


if __name__ == "__main__":
    importlib.import_module("sqlite3")
    found = {
        "version": platform.python_version(),
        "binary": str(Path(getattr(sys, "_base_executable", sys.executable)).resolve()),
        "stdlib": str(Path(sysconfig.get_path("stdlib")).resolve()),
        "libraries": shared_libraries(),
    }
    print(json.dumps(found))
