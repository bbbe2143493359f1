"""Folders in which SQLite's write-ahead log is not safe."""

import os
from pathlib import Path

import psutil

NETWORK_FILE_SYSTEMS = {
    *("afpfs", "afs", "ceph", "cifs", "davfs", "glusterfs", "lustre", "ncpfs", "nfs", "nfs4"),
    *("rclone", "s3fs", "smb3", "smbfs", "sshfs", "webdav", "gvfsd-fuse"),
}
# Each service's top folder, as the end of a path.
SYNCED_FOLDERS = {
    "Library/CloudStorage": "a cloud drive",
    "Library/Mobile Documents": "iCloud",
    "iCloudDrive": "iCloud",
    "OneDrive": "OneDrive",
    "OneDrive - *": "OneDrive",
    "Dropbox": "Dropbox",
    "Dropbox (*)": "Dropbox",
    "Google Drive": "Google Drive",
    "My Drive": "Google Drive",
}
# What a service keeps in its top folder, whatever that is called.
SYNC_MARKERS = {
    ".dropbox.cache": "Dropbox",
    ".shortcut-targets-by-id": "Google Drive",
    ".stfolder": "Syncthing",
    ".sync_*.db": "Nextcloud or ownCloud",
    "._sync_*.db": "Nextcloud or ownCloud",
}
ICLOUD = "Library/Mobile Documents/com~apple~CloudDocs"


def hazard_of(folder: Path) -> str | None:
    """Why a store in the folder could be damaged, as a sentence without its full stop."""
    real = Path(os.path.realpath(folder))
    if _is_on_the_network(real):
        return f"{folder} is on a network drive, where SQLite can lose or damage what it stores"
    for one in (real, *real.parents):
        if service := _synced_by(one):
            return f"{folder} is synced by {service}, which can damage a store that is in use"
    return None


def _is_on_the_network(folder: Path) -> bool:
    if folder.drive.startswith("\\\\"):  # also what a mapped drive's letter resolves to
        return True
    mounts = {Path(one.mountpoint): one.fstype for one in psutil.disk_partitions(all=True)}
    kind = next((mounts[one] for one in (folder, *folder.parents) if one in mounts), "")
    return kind.removeprefix("fuse.") in NETWORK_FILE_SYSTEMS


def _synced_by(folder: Path) -> str | None:
    # With "Desktop & Documents" on, iCloud Drive has a link to each of the two.
    if os.path.islink(folder.parent / ICLOUD / folder.name):  # noqa: PTH114 - it never raises
        return "iCloud"
    named = (service for name, service in SYNCED_FOLDERS.items() if folder.match(name))
    marked = (service for name, service in SYNC_MARKERS.items() if any(folder.glob(name)))
    return next(named, None) or next(marked, None)
