"""An ONNX sentence encoder, from a folder or by its name on the Hugging Face Hub."""

import hashlib
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..decoding import expanded
from ..errors import ClawliveError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
AUTO_SECONDS = 45.0
NAMED_SECONDS = 1800.0
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MAX_TOKENS = 96

# A process of its own, since the Hub's client retries at length and a thread cannot be stopped.
_DOWNLOAD = """
import sys, huggingface_hub as hub
name, *files = sys.argv[1:]
hub.get_hf_file_metadata(hub.hf_hub_url(name, files[0]), timeout=10)
for file in files:
    print(hub.hf_hub_download(name, file))
"""


class Encoder:
    def __init__(self, name: str, tokenizer: Path, model: Path) -> None:
        self.name = name
        try:
            import onnxruntime  # type: ignore[import-untyped, unused-ignore]
            import tokenizers

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # the same sums in the same order, whatever the machine's size
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            loaded = tokenizers.Tokenizer.from_file(str(tokenizer))
            # The lora extra holds tokenizers below 1.0, which has no such step.
            self._tokenizer: Any = loaded.compile() if hasattr(loaded, "compile") else loaded
            self._vector("a trial")
        except Exception as error:  # both libraries raise bare Exceptions
            cause = " ".join(str(error).split())[:160]
            raise ClawliveError(f"the encoder {name} does not load ({cause})") from None
        with model.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float64]:
        # One at a time, so that a text's vector does not depend on its neighbours in a batch.
        return np.array([self._vector(text) for text in texts])

    def _vector(self, text: str) -> NDArray[np.float64]:
        encoding = self._tokenizer.encode(text)
        kept = [token for token, real in zip(encoding.ids, encoding.attention_mask, strict=True) if real]
        ids = np.array([kept[:-1][: _MAX_TOKENS - 1] + kept[-1:]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        states = np.atleast_2d(self._session.run(None, wanted)[0][0])
        vector: NDArray[np.float64] = states.astype(np.float64).mean(axis=0)
        return vector / (np.linalg.norm(vector) or 1.0)


def load_encoder(choice: str) -> tuple[Encoder | None, list[str]]:
    """The encoder for auto, none, a folder or a name; and a note if auto had to do without."""
    word = choice.strip().lower()
    if word == "none":
        return None, []
    try:
        if word == "auto":
            return _from_hub(DEFAULT_ENCODER, AUTO_SECONDS), []
        folder = expanded(choice)
        return _from_folder(folder) if folder.is_dir() else _from_hub(choice, NAMED_SECONDS), []
    except ClawliveError as error:
        if word == "auto":
            return None, [f"Classified by wording alone, which is a little less accurate: {error}."]
        raise ClawliveError(
            f"{error}; set CLAWLIVE_ENCODER to auto, none, or a model with tokenizer.json and onnx/model.onnx"
        ) from None


def _from_folder(folder: Path) -> Encoder:
    tokenizer, model = (folder / file for file in _FILES)
    return Encoder(folder.resolve().name, tokenizer, model if model.exists() else folder / model.name)


def _from_hub(name: str, seconds: float) -> Encoder:
    if not re.fullmatch(r"\w+([.-]\w+)*/\w+([.-]\w+)*", name, re.ASCII) or len(name) > 96:
        raise ClawliveError(f"the encoder {name!r} is neither a folder nor a name such as {DEFAULT_ENCODER}")
    from huggingface_hub import try_to_load_from_cache

    paths = [path for file in _FILES if isinstance(path := try_to_load_from_cache(name, file), str)]
    if len(paths) < len(_FILES):
        command = [sys.executable, "-P", "-X", "utf8", "-c", _DOWNLOAD, name, *_FILES]
        try:
            done = subprocess.run(command, capture_output=True, timeout=seconds, check=True)
        except subprocess.TimeoutExpired:
            raise ClawliveError(f"the encoder {name} did not download in {seconds:g} seconds") from None
        except subprocess.CalledProcessError:
            raise ClawliveError(f"the encoder {name} could not be downloaded") from None
        paths = done.stdout.decode().splitlines()[-len(_FILES) :]
    return Encoder(name, Path(paths[0]), Path(paths[1]))
