"""Answers each line of stdin, ["module.function", arguments...], with the result as JSON."""

import importlib
import json
import os
import sys


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        module, function = name.split(".")
        result = getattr(importlib.import_module(f"hosted.{module}"), function)(*arguments)
        print(json.dumps(result), file=answers, flush=True)


if __name__ == "__main__":
    main()
