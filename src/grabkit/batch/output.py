"""The output folder, and the journal in it that lets a run go on where another stopped.

The journal is a series of numbered files in `.grabkit-batch/v1/`, each written whole and named by
its digest. Each holds a line of JSON, then any bulky parts that the JSON points into:

    {"claims": {FILE: Claim}}    written before those files are put in place; it may also have
                                 "sources": {FOLDER: [FILE]}, the photos that they were made from
    {"records": {KEY: ...}}      written after, with the masks and thumbnails of those photos

So wherever a run is killed, each file in the folder is either claimed with its digest, or was
put there by someone else.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from grabkit.batch.jobs import Cut, Outcome, Result
from grabkit.batch.storage import Folder, Span

STATE = ".grabkit-batch"
_JOURNAL, _DRAFTS = f"{STATE}/v1", f"{STATE}/drafts"
_ENTRY = re.compile(rf"{re.escape(_JOURNAL)}/([0-9]{{9}})-([0-9a-f]{{16}})")
_URL = "url:"
_DIGEST = 16  # Hexadecimal digits that are kept of each digest.


class Claim(NamedTuple):
    owner: str  # What the file was made from. Only the same may find it stale.
    digests: Sequence[str]  # Of the new content and, if it replaces any, the old.
    number: int  # Of the journal's file that made the claim.


class Record(NamedTuple):
    """A finished photo. Its masks and thumbnails stay in the journal until they are needed."""

    outcome: Outcome
    files: Sequence[str] = ()
    entry: str = ""
    offsets: Sequence[int] = (0,)  # Each cut has a segmentation, then a thumbnail.
    number: int = 0

    def spans(self, part: int) -> list[Span]:
        """Where each cut's segmentation (0) or thumbnail (1) is."""
        starts, stops = self.offsets[part::2], self.offsets[part + 1 :: 2]
        return [Span(self.entry, *bounds) for bounds in zip(starts, stops, strict=False)]


class File(NamedTuple):
    owner: str
    chunks: Iterable[bytes]
    shared: bool = False  # Whether a run on another folder of photos may replace it.


@contextmanager
def open_output(folder: Folder, photos: Folder) -> Iterator["Output"]:
    with ExitStack() as stack:
        with _writing(folder):
            folder.make_folder(_JOURNAL)
            folder.make_folder(_DRAFTS)
        _lock(folder, stack)
        output = Output(folder, photos)
        stack.callback(output.clear_drafts)
        yield output


class Output:
    def __init__(self, folder: Folder, photos: Folder) -> None:
        self.folder = folder
        here = photos.disk() is None
        self._source = str(Path(photos.path).resolve()) if here else _hashed(photos.path)
        self._sources: dict[str, str] = {}  # By file.
        self.records: dict[str, Record] = {}
        self._claims: dict[str, Claim] = {}
        self._entries: list[str] = []
        self._number = 0
        self._folders = {""}
        self.clear_drafts()
        for name in folder.names(STATE):
            if name.startswith(f"{STATE}/v") and not name.startswith(f"{_JOURNAL}/"):
                raise ValueError(
                    f"{folder.path} was written by a newer grabkit; upgrade to go on with it"
                )
            if found := _ENTRY.fullmatch(name):
                self._entries.append(name)
                self._number = int(found[1])
                content = folder.read(name)
                if hashlib.sha256(content).hexdigest().startswith(found[2]):  # Or it is redone.
                    self._learn(name, content[: content.index(b"\n") + 1])

    def reusable(self, keys: Sequence[str]) -> set[str]:
        """Those of `keys` whose photos are done, and whose files are still as they were left."""
        records = {key: self.records[key] for key in keys if key in self.records}
        present = set(self.folder.names()) if any(r.files for r in records.values()) else set()
        return {
            key
            for key, record in records.items()
            if record.outcome.complete
            and all(
                name in present
                and name in self._claims
                and self._claims[name].number < record.number
                for name in record.files
            )
        }

    def check(self, names: Iterable[str]) -> None:
        """Raise if any of these files could not be written without replacing someone else's."""
        for name in names:
            if self._replaceable(name) is None:
                raise FileExistsError(self.why_in_the_way(name, f"{self.folder.path}/"))

    def owns(self, name: str) -> bool:
        """Whether this run may replace the file."""
        return bool(self._replaceable(name))

    def why_in_the_way(self, name: str, folder: str = "") -> str:
        why = "from another folder of photos" if self._foreign(name) else "not as grabkit wrote it"
        return f"{folder}{name} is in the way, and {why}; move it, or choose another output"

    def commit(self, results: Mapping[str, tuple[str, Result]]) -> None:
        """Put the files of some photos in place, and record them. Each has a key and an owner."""
        refused = self.publish(
            {
                name: File(owner, [content])
                for owner, result in results.values()
                for name, content in result.files
            }
        )
        records, parts, at = {}, [], 0
        for key, (_, result) in results.items():
            outcome, offsets = result.outcome, [at]
            if blocked := [name for name, _ in result.files if name in refused]:
                outcome = Outcome(error=self.why_in_the_way(blocked[0]))
            for pair in zip(result.segmentations, result.thumbnails, strict=True):
                for part in pair:
                    parts.append(part)
                    offsets.append(at := at + len(part))
            records[key] = [outcome, [name for name, _ in result.files], offsets]
        self._append({"records": records}, parts)

    def publish(self, files: Mapping[str, File]) -> set[str]:
        """Put whole files in place. Return those left out because another's file is there."""
        if not files:
            return set()
        drafts = {name: f"{_DRAFTS}/{count}" for count, name in enumerate(files)}
        with _writing(self.folder):
            new = self.folder.each(lambda n: self.folder.write(drafts[n], files[n].chunks), files)
            old = self.folder.each(self._replaceable, files)
            claims = {
                name: Claim(files[name].owner, [ours[:_DIGEST], theirs], self._number + 1)
                for name, ours, theirs in zip(files, new, old, strict=True)
                if theirs is not None
            }
            own = [name for name in claims if not files[name].shared]
            self._append({"claims": claims, "sources": {self._source: own}})
            self.folder.each(lambda name: self.folder.move(drafts[name], name), claims)
        return files.keys() - claims.keys()

    def tidy(self, keys: Iterable[str], owners: set[str], wanted: set[str]) -> None:
        """Remove the files of `owners` that are no longer `wanted`, and compact the journal."""
        with _writing(self.folder):
            for name, claim in list(self._claims.items()):
                if claim.owner in owners and name not in wanted and not self._foreign(name):
                    if self.owns(name):
                        self.folder.remove(name)
                    del self._claims[name]
            needed = {self.records[key].entry for key in keys if key in self.records}
            spare = [name for name in self._entries if name not in needed]
            sources: dict[str, list[str]] = {}
            for name in filter(self._claims.__contains__, self._sources):
                sources.setdefault(self._sources[name], []).append(name)
            self._append({"claims": self._claims, "sources": sources})
            self.folder.each(self.folder.remove, spare)

    def clear_drafts(self) -> None:
        with suppress(OSError):
            self.folder.each(self.folder.remove, self.folder.names(_DRAFTS))

    def _replaceable(self, name: str) -> str | None:
        """The digest of our own file of this name, "" if the place is free, or else None."""
        if (parent := posixpath.dirname(name)) not in self._folders:
            try:
                self.folder.make_folder(parent)
            except (FileExistsError, NotADirectoryError):
                return None
            self._folders.add(parent)
        if not self.folder.exists(name):
            return ""
        if name not in self._claims or self._foreign(name):
            return None
        if not (digest := self.folder.digest(name)):
            return None
        return digest[:_DIGEST] if digest[:_DIGEST] in self._claims[name].digests else None

    def _foreign(self, name: str) -> bool:
        """Whether it was made from another folder of photos, and not just one that has moved."""
        source = self._sources.get(name, self._source)
        return source != self._source and (source.startswith(_URL) or Path(source).is_dir())

    def _append(self, header: dict[str, Any], parts: Sequence[bytes] = ()) -> None:
        line, draft = json.dumps(header).encode() + b"\n", f"{_DRAFTS}/entry"
        self._number += 1
        with _writing(self.folder):
            digest = self.folder.write(draft, [line, *parts])
            name = f"{_JOURNAL}/{self._number:09}-{digest[:_DIGEST]}"
            self.folder.move(draft, name)
        self._entries.append(name)
        self._learn(name, line)

    def _learn(self, entry: str, line: bytes) -> None:
        header = json.loads(line)
        for name, claim in header.get("claims", {}).items():
            if ".." not in name.split("/") and not name.startswith("/"):
                self._claims[name] = Claim(*claim)
        for source, names in header.get("sources", {}).items():
            self._sources |= dict.fromkeys(names, source)
        for key, ((cuts, size, *rest), files, offsets) in header.get("records", {}).items():
            outcome = Outcome(tuple(Cut(*cut) for cut in cuts), (size[0], size[1]), *rest)
            starts = tuple(len(line) + offset for offset in offsets)
            self.records[key] = Record(outcome, tuple(files), entry, starts, self._number)


def _hashed(remote: str) -> str:
    """The journal travels with the output, so it does not spell out a remote address."""
    return _URL + hashlib.sha256(remote.encode(errors="replace")).hexdigest()[:_DIGEST]


@contextmanager
def _writing(folder: Folder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not error.strerror:
            raise
        raise type(error)(
            f"cannot write to {folder.path}: {error.strerror}; "
            "once that is put right, the same command goes on from here"
        ) from error


def _lock(folder: Folder, stack: ExitStack) -> None:
    """Keep a second run out, where the system can. The lock ends with the process."""
    with suppress(ImportError):
        import fcntl

        if folder.local:
            file = stack.enter_context((folder.local / STATE / "lock").open("ab"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OSError(f"another run is writing to {folder.path}; wait for it") from None
            except OSError:  # Some network disks have no locks.
                return
