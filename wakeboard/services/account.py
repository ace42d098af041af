"""Who the services run as. PostgreSQL refuses root, so root hands both to an unprivileged account."""

import grp
import os
import pwd
from contextlib import suppress
from pathlib import Path
from typing import Any

from wakeboard.errors import UserError


class Account:
    def __init__(self) -> None:
        self._other = _unprivileged() if os.geteuid() == 0 else None

    def give(self, folder: Path) -> None:
        """Make this folder of ours, and all in it, the account's."""
        if self._other is None or folder.stat().st_uid == self._other.pw_uid:
            return
        # The folder itself comes last: its owner is the sign that the job was finished.
        for path in (*folder.rglob("*"), folder):
            os.chown(path, self._other.pw_uid, self._other.pw_gid, follow_symlinks=False)

    def working_in(self, folder: Path) -> dict[str, Any]:
        """`subprocess` options that run a program as the account, in `folder`, with none of our environment."""
        options: dict[str, Any] = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if self._other:
            options |= {"user": self._other.pw_uid, "group": _group_for(self._other), "extra_groups": []}
        return options

    def name_for(self, folder: Path) -> str:
        """The path by which a program started with `working_in(folder)` reaches that folder.

        A data folder in root's home lies behind folders that the account may not cross. Linux's link to a
        process's working directory leads straight there, so the data stays put and no mode is loosened.
        """
        link = Path("/proc/self/cwd")
        return str(link if self._other and link.exists() else folder)


def _group_for(account: pwd.struct_passwd) -> int:
    """Other programs run as `nobody` too, so under that account the services take a group that nothing else has.

    Linux lets a process with the same user and group read another's memory, and reach its folder through /proc.
    """
    if account.pw_name != "nobody":
        return account.pw_gid
    taken = {group.gr_gid for group in grp.getgrall()} | {account.pw_gid}
    return next(number for number in range(65_533, 0, -1) if number not in taken)


def _unprivileged() -> pwd.struct_passwd:
    for name in ("wakeboard", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise UserError("PostgreSQL will not run as root. Create an account named wakeboard, or run as an ordinary user.")
