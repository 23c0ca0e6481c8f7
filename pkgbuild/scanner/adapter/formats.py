"""Reads the output of pkglint, aur-scan and SARIF. This text is put in front of the adapter's."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .wire import Json, Refusal

VOLATILE = {"timestamp", "scan_duration_ms", "processId", "guid", "instanceGuid"}


class Hit(NamedTuple):
    rule_id: str
    severity: str
    message: str
    file: str
    line: int | None


class Reading(NamedTuple):
    hits: list[Hit]
    gaps: set[str]
    native: Any


def in_order(items: Any) -> list[Any]:
    """A scanner that works in parallel may list its findings in any order."""
    if not isinstance(items, list):
        raise Refusal("the scanner's output has no list of findings")
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def without_times(value: Any) -> Any:
    if isinstance(value, list):
        return [without_times(item) for item in value]
    if isinstance(value, dict):
        kept = (key for key in sorted(value) if key not in VOLATILE and not key.endswith("TimeUtc"))
        return {key: without_times(value[key]) for key in kept}
    return value


def read_pkglint(output: Any) -> Reading:
    (package,) = output
    package["findings"] = in_order(package["findings"])
    hits = [
        Hit(it["rule"], it["severity"], it["message"], it.get("path", ""), it.get("line"))
        for it in package["findings"]
    ]
    # PB503 says that a hook could not be parsed, which detects nothing.
    found = [hit for hit in hits if hit.rule_id != "PB503"]
    is_unread = package.get("error") or package["grade"] == "?" or found != hits
    return Reading(found, {"parse_failed"} if is_unread else set(), output)


def read_aur_scan(output: Any) -> Reading:
    output["findings"], output["scanned_files"] = map(
        in_order, (output["findings"], output["scanned_files"])
    )
    hits, gaps = [], set()
    if not any(file.endswith("/PKGBUILD") for file in output["scanned_files"]):
        gaps.add("file_not_analyzed")
    for it in output["findings"]:
        # It says that a file could not be read, which detects nothing.
        if it["id"] == "SCAN-001":
            gaps.add("file_not_analyzed")
        else:
            place = it["location"]
            hits.append(Hit(it["id"], it["severity"], it["title"], place["file"], place["line"]))
    return Reading(hits, gaps, output)


def sarif_rules(run: "Json") -> list["Json"]:
    return list(run["tool"]["driver"].get("rules") or [])


def sarif_hit(result: "Json", rules: list["Json"]) -> Hit:
    reference = result.get("rule", {})
    index = result.get("ruleIndex", reference.get("index", -1))
    name = result.get("ruleId") or reference.get("id") or (rules[index]["id"] if index >= 0 else "")
    rule = next((rule for rule in rules if rule["id"] == name), {})
    usual = rule.get("defaultConfiguration", {}).get("level", "warning")
    level = result.get("level", usual if result.get("kind", "fail") == "fail" else "none")
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    return Hit(
        name or "unnamed",
        level,
        result["message"].get("text", ""),
        place.get("artifactLocation", {}).get("uri", ""),
        place.get("region", {}).get("startLine"),
    )


def read_sarif(output: Any) -> Reading:
    if not output["runs"]:
        raise Refusal("the scanner's SARIF has no run")
    hits, gaps = [], set()
    for run in output["runs"]:
        calls = run.get("invocations") or []
        kinds = ("toolExecutionNotifications", "toolConfigurationNotifications")
        notes = [note for call in calls for kind in kinds for note in call.get(kind) or []]
        if any(call.get("executionSuccessful") is not True for call in calls) or any(
            note.get("level") == "error" for note in notes
        ):
            gaps.add("execution_failed")
        run["results"] = in_order(without_times(run.get("results")))
        found = [sarif_hit(result, sarif_rules(run)) for result in run["results"]]
        hits += [hit for hit in found if hit.severity != "none"]
        # The same manual in every attempt would be most of the evidence.
        run["tool"]["driver"].pop("rules", None)
    return Reading(hits, gaps, output)


READERS = {"pkglint": read_pkglint, "aur-scan": read_aur_scan, "sarif": read_sarif}
