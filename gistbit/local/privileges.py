"""OpenSearch refuses to run as root, so root runs it as `nobody`."""

import os
import stat
import subprocess
from pathlib import Path

NOBODY = 65534
_MOUNT_POINT = Path("/mnt")


def let_everyone_read(folder: Path) -> None:
    """Undo a strict umask."""
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)


def hand_over(folder: Path) -> None:
    for path in (folder, *folder.iterdir()):
        os.chown(path, NOBODY, NOBODY, follow_symlinks=False)


def as_nobody(folder: Path) -> tuple[list[str], Path]:
    """A prefix that runs a command as `nobody`, and the path at which that command sees `folder`.

    A folder inside a closed one, such as /root, is mounted elsewhere for that command alone.
    Opening its parents instead would open them to every user.
    """
    drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs"]
    if all(parent.stat().st_mode & stat.S_IXOTH for parent in folder.parents):
        return drop, folder
    script = f'mount --bind "$0" {_MOUNT_POINT} && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, str(folder), *drop], _MOUNT_POINT
