"""Where Wakeboard keeps its data, and which of those folders a command means.

~/.local/share/wakeboard/     the shared folder, for team files that have no name
    teams/NAME/               a named team's folder. Its team.json says which repository it belongs to
    elsewhere/                a link to each folder that was chosen with --data, so that runs are kept out of it
"""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from wakeboard.errors import UserError
from wakeboard.repositories import checkout_of, home_of

TEAM_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
USUAL_TEAM_FILE = "team.toml"
_OWNER_FILE = "team.json"


class _Owner(msgspec.Struct, frozen=True):
    """The team that a folder under teams/ belongs to. Paths are bytes, since they need not be UTF-8."""

    name: str
    home: bytes
    file: bytes

    def lives_in(self, home: Path) -> bool:
        """The file's folder is asked too, since `git init` may have been run there since."""
        return home in (_path(self.home), home_of(_path(self.file).parent))


def shared_data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("wakeboard", appauthor=False).resolve()


def data_folder(chosen: Path | None = None, team_file: Path | None = None) -> Path:
    """The folder that a command uses: the one chosen, or the team file's, or that of the team where we stand."""
    if chosen := chosen or _chosen_by_environment():
        return chosen.expanduser().resolve()
    if team_file := team_file or _team_file_here():
        team_file = team_file.resolve()
        if name := _name_in(team_file):
            return _team_folder(name, home_of(team_file.parent))
        return shared_data_folder()
    return _only_team_here() or shared_data_folder()


def claim_data_folder(chosen: Path | None = None, team_file: Path | None = None) -> Path:
    """`data_folder`, for a command that will write there. It is recorded, so that later commands and runs know it."""
    folder, shared = data_folder(chosen, team_file), shared_data_folder()
    if is_team_folder(folder):
        for each in (shared, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        team_file = None if chosen or _chosen_by_environment() else team_file or _team_file_here()
        if team_file and (name := _name_in(team_file := team_file.resolve())):
            draft = folder / f".{_OWNER_FILE}.{os.getpid()}"
            draft.write_bytes(msgspec.json.encode(_Owner(name, bytes(home_of(team_file.parent)), bytes(team_file))))
            draft.replace(folder / _OWNER_FILE)
    elif not folder.is_relative_to(shared):
        with suppress(
            OSError
        ):  # It is recorded already, or this is a service's account, which has no home to write in.
            for each in (shared, shared / "elsewhere"):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
            (shared / "elsewhere" / _short_hash(folder)).symlink_to(folder)
    return folder


def is_team_folder(folder: Path) -> bool:
    return folder.parent == shared_data_folder() / "teams"


def all_data_folders() -> list[Path]:
    """Every data folder of this user that exists, with links resolved. The shared one holds those of named teams."""
    return list(dict.fromkeys(Path(folder).resolve() for folder in recorded_data_folders()))


def recorded_data_folders() -> list[str]:
    """The same, but some may be links. The start of every run asks, and `pathlib` would take ten times as long."""
    shared = shared_data_folder()
    known = [str(shared)]
    for parent in (f"{shared}/teams", f"{shared}/elsewhere"):
        with suppress(OSError), os.scandir(parent) as entries:
            known += [entry.path for entry in entries]
    known.append(str(_chosen_by_environment() or shared))
    return [folder for folder in known if os.access(f"{folder}/", os.F_OK)]


def _chosen_by_environment() -> Path | None:
    return Path(chosen).expanduser() if (chosen := os.environ.get("WAKEBOARD_DATA")) else None


def _team_folder(name: str, home: Path) -> Path:
    """A clone has the same name in its team file, and must not be handed the cards of the original."""
    namesakes = {folder: owner for folder, owner in _team_folders() if owner.name == name}
    own = [folder for folder, owner in namesakes.items() if owner.lives_in(home)]
    moved = [folder for folder, owner in namesakes.items() if not _path(owner.home).exists()]
    if own or len(moved) == 1:
        return (own or moved)[0]
    teams = shared_data_folder() / "teams"
    return teams / (f"{name}@{_short_hash(home)}" if teams / name in namesakes else name)


def _team_folders() -> Iterator[tuple[Path, _Owner]]:
    for path in sorted(shared_data_folder().glob(f"teams/*/{_OWNER_FILE}")):
        try:
            yield path.parent, msgspec.json.decode(path.read_bytes(), type=_Owner)
        except msgspec.DecodeError as error:
            raise UserError(f"{path} is damaged ({error}). Delete it, then serve that team again.") from None


def _here() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # The working folder has been deleted.
        return Path("/")


def _team_file_here() -> Path | None:
    """The nearest team.toml, looking up as far as the repository's top. A worktree's own copy may be out of date."""
    here = _here()
    folders = [here, *here.parents]
    if checkout := checkout_of(here):
        within = [folder.relative_to(checkout.top) for folder in folders if folder.is_relative_to(checkout.top)]
        folders = [top / folder for top in (checkout.home, checkout.top) for folder in within]
    files = (folder / USUAL_TEAM_FILE for folder in folders)
    return next((file for file in files if _tables_of(file) is not None), None)


def _only_team_here() -> Path | None:
    """For a team whose file has another name, lies in another part of the repository, or cannot be read just now."""
    here = _here()
    checkout = checkout_of(here)
    found = {
        folder: owner.name
        for folder, owner in _team_folders()
        if (owner.lives_in(checkout.home) if checkout else here.is_relative_to(_path(owner.home)))
        and (_tables_of(_path(owner.file)) is None or _name_in(_path(owner.file)) == owner.name)
    }
    if len(found) > 1:
        choices = "".join(f"\n  {name}: --data {folder}" for folder, name in found.items())
        raise UserError(f"Several teams work in this repository. Choose one with --data or WAKEBOARD_DATA:{choices}")
    return next(iter(found), None)


def _name_in(team_file: Path) -> str | None:
    """Read without the team file's models, which are slow to load and refuse a file for a mistake elsewhere in it."""
    for key, value in (_tables_of(team_file) or {}).items():
        if key.strip().casefold() == "name" and isinstance(value, str):
            name = value.strip().lower()
            if not TEAM_NAME.fullmatch(name):
                raise UserError(f"{team_file}: {value!r} cannot be a team's name. `wakeboard apply --check` says why.")
            return name
    return None


def _tables_of(file: Path) -> dict[str, object] | None:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _short_hash(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:10]
