"""Printing, progress and Ctrl-C. Results go to standard output and everything else to standard error."""

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

LOG_EVERY = 5.0  # s between lines of progress where there is no terminal


def print_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(content, indent=1, allow_nan=False))


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return (
        f"{value:.4g}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
    )


def print_facts(facts: Mapping[str, object]) -> None:
    """One to a line, without those that do not apply."""
    known = {name.replace("_", " "): value for name, value in facts.items() if value not in (None, [], {})}
    width = max(map(len, known), default=0)
    for name, value in known.items():
        print(f"{name:<{width}}  {shown(value)}")


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    lines = [
        list(rows[0]),
        *(["" if value is None else shown(value) for value in row.values()] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the work done so far."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)
        return
    logged = time.monotonic()

    def log(done: int) -> None:
        nonlocal logged
        if time.monotonic() - logged > LOG_EVERY:
            logged = time.monotonic()
            note(f"{label}: {done / total:.0%}")

    yield log


@contextmanager
def interruptible() -> Iterator[threading.Event]:
    """Yields an event that Ctrl-C sets, so that the work can end tidily; the exit status is then 130."""
    interrupted = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(number, lambda *_: interrupted.set()) for number in signals]
    try:
        yield interrupted
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
    if interrupted.is_set():
        sys.exit(130)
