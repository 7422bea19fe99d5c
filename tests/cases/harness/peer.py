# SPDX-License-Identifier: GPL-2.0-or-later
"""What Debian unstable's SystemTap makes of scripts, built on the host and run in a guest."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from tools.common import cache
from tools.common.host import DevError, say
from tools.common.targets import TARGETS
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of
from tools.peers import systemtap

from . import batch
from .case import DIRECTORY, LIBRARY
from .script import Outcome, Script

TARGET = TARGETS["x86"]
BATCH_SIZE = 40
TIMEOUT_SECONDS = 30
REFUSAL = re.compile(r"^Pass \d: .* failed|^ERROR: systemtap version|Assertion .* failed",
                     re.MULTILINE)
OUTCOMES = cache.DIRECTORY / "systemtap-outcomes"


def outcomes(scripts: Sequence[Script], fresh: bool = False) -> list[Outcome]:
    """One outcome per script. A script that does not compile has status 1 and stap's complaint.

    Outcomes are remembered by content, and `fresh` runs the scripts again regardless.
    """
    version = systemtap.newest().version
    files = {script: OUTCOMES / cache.digest(version, kernel_of(TARGET).identity, repr(script),
                                             _library_digest(script)) for script in scripts}
    OUTCOMES.mkdir(parents=True, exist_ok=True)
    pending = [script for script, file in files.items() if fresh or not file.exists()]
    with ExitStack() as stack:
        if pending:
            guest = stack.enter_context(Guest(TARGET.name, without=["commands", "module"]))
            systemtap.add_newest_staprun(guest)
        for group in _groups(pending):
            for script, outcome in _run_group(guest, group):
                _save(files[script], outcome)
    return [_load(files[script]) for script in scripts]


def _groups(scripts: Sequence[Script]) -> Iterator[list[Script]]:
    by_options = defaultdict(list)
    for script in scripts:
        if script.alone or script.arguments:
            yield [script]
        else:
            # SystemTap 5.6 can abort when it joins a handler that deletes a local with others.
            by_options[script.options, b"delete" in script.text].append(script)
    for members in by_options.values():
        for start in range(0, len(members), BATCH_SIZE):
            yield members[start:start + BATCH_SIZE]


def _run_group(guest: Guest, group: Sequence[Script]) -> Iterator[tuple[Script, Outcome]]:
    """Takes whichever members keep the batch from compiling out of it, and runs them alone."""
    while len(group) > 1:
        say(f"building {len(group)} scripts as one SystemTap module")
        joined = batch.Batch([script.text for script in group])
        try:
            module = _build(joined.text, group[0])
        except DevError as error:
            lines = re.findall(r"(?i)error(?:.*\n\s+(?:saw|at):)?.* at script\.stp:(\d+)",
                               str(error))
            blamed = {joined.member_at(int(line)) for line in lines} & set(range(len(group)))
            if not blamed:
                yield from _run_group(guest, group[:len(group) // 2])
                group = group[len(group) // 2:]
                continue
            for number in sorted(blamed):
                yield group[number], _run_alone(guest, group[number])
            group = [script for number, script in enumerate(group) if number not in blamed]
            continue
        guest.put(module)
        for number, script in enumerate(group):
            ran = _staprun(guest, module, script, batch.selection(number))
            yield script, Outcome(ran.status, batch.own_output(ran.stdout, number), ran.stderr)
        return
    for script in group:
        yield script, _run_alone(guest, script)


def _run_alone(guest: Guest, script: Script) -> Outcome:
    try:
        module = _build(script.text, script)
    except DevError as error:
        if not REFUSAL.search(str(error)):
            raise
        return Outcome(1, b"", str(error).partition("\n")[2].encode())
    guest.put(module)
    # stap hands -G to staprun, and leaves it out of the module.
    settings = [word.removeprefix("-G") for word in script.options if word.startswith("-G")]
    return _staprun(guest, module, script, *settings)


def _build(text: bytes, like: Script) -> Path:
    options = [str(DIRECTORY / LIBRARY) if word == LIBRARY else word for word in like.options]
    if digest := _library_digest(like):
        options.append(f"-DLIBRARY_DIGEST_{digest}")
    return systemtap.build_module(TARGET, text, options, like.arguments, is_newest=True)


def _library_digest(script: Script) -> str:
    return cache.digest(DIRECTORY / LIBRARY) if LIBRARY in script.options else ""


def _staprun(guest: Guest, module: Path, script: Script, *parameters: str) -> Outcome:
    """A script that does not end by itself has the status 124."""
    words = ["env", f"TZ={script.zone}", "timeout", str(TIMEOUT_SECONDS), systemtap.NEWEST_STAPRUN,
             f"./{module.name}", *parameters]
    result = guest.run(shlex.join(words), timeout=2 * TIMEOUT_SECONDS)
    return Outcome(result.status, result.stdout, result.stderr)


def _save(file: Path, outcome: Outcome) -> None:
    streams = [outcome.stdout.decode("latin-1"), outcome.stderr.decode("latin-1")]
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps({"version": 1, "status": outcome.status, "streams": streams}))
    partial.replace(file)


def _load(file: Path) -> Outcome:
    saved = json.loads(file.read_text())
    stdout, stderr = (stream.encode("latin-1") for stream in saved["streams"])
    return Outcome(saved["status"], stdout, stderr)
