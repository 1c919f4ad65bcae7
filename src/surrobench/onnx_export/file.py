"""Save a model, and never over a file that surrobench did not write.

A model carries a checksum of the rest of itself, so one that was edited is not taken for ours.
"""

import hashlib
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import ModelProto

from surrobench.core.errors import InputError

CHECKSUM = "surrobench_sha256"


def require_writable(path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise InputError(f"{path}: the name of an exported model ends in .onnx")
    if path.exists() and not _is_ours(path):
        raise InputError(
            f"{path} would be overwritten, and is not as surrobench wrote it; move it, or export "
            "under another name"
        )
    folder = next(each for each in path.resolve().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a folder that you may write to")


def save(model: ModelProto, path: Path) -> None:
    """The file is replaced whole, or not at all."""
    require_writable(path)
    checksum, path = _checksum(model), path.resolve()
    model.metadata_props.add(key=CHECKSUM, value=checksum)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        (draft := Path(folder) / path.name).write_bytes(model.SerializeToString())
        draft.replace(path)


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        model = ModelProto.FromString(path.read_bytes())
    except DecodeError:
        return False
    return bool(model.metadata_props) and model.metadata_props.pop().value == _checksum(model)


def _checksum(model: ModelProto) -> str:
    return hashlib.sha256(model.SerializeToString(deterministic=True)).hexdigest()
