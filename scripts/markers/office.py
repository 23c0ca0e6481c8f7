"""Has LibreOffice save documents in other formats, and print them."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path
from subprocess import DEVNULL

# In seconds, for one file, which takes a few at most.
PATIENCE = 30


def twin(file: Path) -> Path:
    """The same document with a decoy in each marker's place."""
    return file.with_stem(f"{file.stem}-decoy")


def print_as(files: list[Path], suffix: str) -> list[Path]:
    """Prints each file and its twin as they are saved in the format of `suffix`.

    It gives the saved files of which both were printed, each into a PDF beside it.
    """
    both = [each for file in files for each in (file, twin(file))]
    convert(both, suffix)
    saved = [file.with_suffix(f".{suffix}") for file in both if is_converted(file, suffix)]
    convert(saved, "pdf")
    printed = []
    for file in files:
        if is_converted(file, "pdf") and is_converted(twin(file), "pdf"):
            printed.append(file.with_suffix(f".{suffix}"))
        else:
            print(f"LibreOffice could not lay out {file.name}, whose markers are left out")
    return printed


def convert(files: list[Path], suffix: str) -> None:
    """Has one LibreOffice save each file beside it in the format of this suffix."""
    with tempfile.TemporaryDirectory() as profile:
        program = ["soffice", f"-env:UserInstallation=file://{profile}", "--headless"]
        options = ["--convert-to", suffix, "--outdir", str(files[0].parent)]
        while files := [file for file in files if not is_converted(file, suffix)]:
            with subprocess.Popen(
                [*program, *options, *files], stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
            ) as office:
                wait_while_converting(office, files, suffix)
            # The first that is left is the one whose layout never ends.
            files = [file for file in files if not is_converted(file, suffix)][1:]


def wait_while_converting(
    office: "subprocess.Popen[bytes]", files: list[Path], suffix: str
) -> None:
    done = 0
    while office.poll() is None:
        try:
            office.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            before, done = done, sum(is_converted(file, suffix) for file in files)
            if done == before:
                os.killpg(office.pid, signal.SIGKILL)


def is_converted(file: Path, suffix: str) -> bool:
    return file.with_suffix(f".{suffix}").exists()
