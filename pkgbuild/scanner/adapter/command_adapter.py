"""Answers JSON lines by running a scanner's command on a folder. Runs in a box without a shell.

The one argument is a JSON object from src/setup.rs, around the `Program` of src/program.rs.
"""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .formats import READERS, Hit, in_order, sarif_rules, without_times
    from .wire import Json, Refusal, companions, describe, serve

# One path for every scan, since reports quote it.
WORK = Path("/tmp/.scan")
PACKAGE = WORK / "package"
PLAIN_RECIPE = "pkgname=plain\npkgver=1\npkgrel=1\narch=('any')\n\npackage() {\n  true\n}\n"


class Command:
    def __init__(self, options: "Json") -> None:
        self.options = options
        self.program: Json = options["program"]
        self.format: str = self.program["format"]
        self.levels: list[str] = options["levels"]
        self.flag_at: str = self.program["flag_at"]
        settings = json.dumps(self.program, sort_keys=True).encode()
        self.fingerprint = f"sha256:{hashlib.sha256(settings).hexdigest()}"

    def run(self, argv: list[str], files: dict[str, str]) -> tuple[int, bytes, str]:
        """Each run has a new folder and a new home, so that none sees an earlier one."""
        if WORK.exists():
            shutil.rmtree(WORK)
        for folder in (PACKAGE, WORK / "home"):
            folder.mkdir(parents=True)
        for name, text in files.items():
            (PACKAGE / name).write_bytes(text.encode())
            # A try to execute the marker recipe must get as far as the decoy in its first line.
            (PACKAGE / name).chmod(0o755 if self.options["trial"] else 0o644)
        places = {"{dir}": str(PACKAGE), "{pkgbuild}": str(PACKAGE / "PKGBUILD")}
        words = [re.sub(r"\{(dir|pkgbuild)\}", lambda it: places[it[0]], word) for word in argv]
        home = dict.fromkeys(("HOME", "TMPDIR"), str(WORK / "home"))
        done = subprocess.run(words, cwd=PACKAGE, env=os.environ | home, capture_output=True)
        return done.returncode, done.stdout, done.stderr[-500:].decode(errors="replace").strip()

    def ask(self, *arguments: str) -> str:
        status, output, said = self.run([self.program["command"][0], *arguments], {})
        if status:
            raise Refusal(f"`{' '.join(arguments)}` ended with status {status}: {said}")
        return output.decode()

    def scan(self, files: dict[str, str]) -> tuple[int, Any]:
        status, output, said = self.run(self.program["command"], files)
        if status < 0:
            raise Refusal(f"it was killed by signal {-status}: {said}")
        try:
            return status, json.loads(output)
        except ValueError:
            raise Refusal(f"it wrote no JSON, and ended with status {status}: {said}") from None

    def rules(self) -> list[str]:
        if self.format == "pkglint":
            return re.findall(r"^PB\d+", self.ask("--rules"), re.MULTILINE)
        if self.format == "aur-scan":
            return [it["id"] for it in json.loads(self.ask("codes", "--format", "json"))["entries"]]
        _, output = self.scan({"PKGBUILD": PLAIN_RECIPE})
        listed = {rule["id"] for run in output["runs"] for rule in sarif_rules(run)}
        # Many scanners list only the rules that fired, which is no list of all.
        fired = {hit.rule_id for hit in READERS["sarif"](output).hits}
        return list(listed) if listed - fired else []

    def ready(self) -> "Json":
        is_built_in = self.format != "sarif"
        return {
            "version": self.ask("--version").split()[1] if is_built_in else self.options["version"],
            "python_version": platform.python_version(),
            "config_fingerprint": self.fingerprint,
            "flag_threshold": 0,
            "seed_sha256": "",
            "rules": sorted(set(self.rules())),
            "flagged_when": f"a finding of severity {self.flag_at} or above",
            "reads_companions": self.program["reads_companions"],
        }

    def weight(self, hit: "Hit") -> int:
        if hit.severity not in self.levels:
            raise Refusal(f"{hit.rule_id} has the unknown severity {hit.severity!r}")
        return int(self.levels.index(hit.severity) >= self.levels.index(self.flag_at))

    def answer(self, request: "Json") -> "Json":
        if request.get("diff") and not request["new"]:
            raise Refusal("it reads recipes, and this diff shows none; add a `post_path`")
        files = {name: it["new"] for name, it in companions(request).items() if it["new"]}
        status, output = self.scan(files | {"PKGBUILD": request["new"]})
        try:
            hits, gaps, native = READERS[self.format](output)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise Refusal(f"its output is not {self.format}: {describe(error)}") from error
        if status and not gaps and (self.format != "sarif" or not hits):
            raise Refusal(f"it ended with status {status}, which its report does not explain")
        # The judge forgives the canary's gaps, and every failed scan would then look clean.
        if gaps and request.get("canary"):
            raise Refusal(f"it cannot analyse a harmless recipe: {json.dumps(native)}")
        findings, breakdown = [], []
        for hit in hits:
            file = hit.file.removeprefix("file://").removeprefix(f"{PACKAGE}/")
            rule = {"rule_id": hit.rule_id, "severity": hit.severity.upper()}
            findings.append(rule | {"message": hit.message, "file": file, "line": hit.line})
            breakdown.append(rule | {"weight": self.weight(hit)})
        report = {
            "score": sum(map(self.weight, hits)),
            "coverage_gaps": sorted(gaps),
            "findings": in_order(findings),
            "score_breakdown": in_order(breakdown),
            "native": without_times(native),
        }
        return {"report": report, "config_fingerprint": self.fingerprint}


if __name__ == "__main__":
    sys.exit(serve(lambda: Command(json.loads(sys.argv[1]))))
