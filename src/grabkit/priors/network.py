"""SAM 2 (Ravi et al., 2024), through transformers. This is the only module that imports torch."""

import functools
import hashlib
import logging
import threading
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grabkit.maps.resample import Shrunk

try:
    import torch
    from huggingface_hub import try_to_load_from_cache
    from transformers import AutoConfig, Sam2Model
    from transformers.utils import logging as hub_logging
except ImportError as error:
    raise ImportError(
        'prior "sam2" needs torch and transformers; in a clone of grabkit: pip install ".[sam]"'
    ) from error

CHECKPOINT = "facebook/sam2.1-hiera-tiny"
SIDE = 1024  # Of the square that the network sees.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_REMEMBERED = 6  # Encoded pictures, at 17 MB each.
_LOADING = threading.Lock()


class Proposals(NamedTuple):
    odds: np.ndarray  # (4, 256, 256) float32: the network's one mask, then its three readings
    scores: np.ndarray  # (4,): the IoU that it expects of each


class Network:
    def __init__(self, model: Any) -> None:
        self._model, self._lock = model, threading.Lock()
        self._encoded: dict[bytes, Any] = {}  # The last used comes last.

    @classmethod
    def named(cls, checkpoint: str | None) -> "Network":
        """One for each checkpoint, loaded when first asked for."""
        with _LOADING:
            return _load(checkpoint or CHECKPOINT)

    def propose(self, image: np.ndarray, box: np.ndarray | None, points: np.ndarray) -> Proposals:
        """Masks of an (H, W, 3) uint8 picture, which is encoded only if it was not lately.

        `box` is x0, y0, x1, y1, and `points` (n, 3) is x, y and 1 for foreground or 0 for
        background. Positions are shares of the picture's sides.
        """
        with self._lock, torch.inference_mode():
            prompt = {} if box is None else {"input_boxes": self._tensor(SIDE * box)[None, None]}
            if len(points):
                prompt["input_points"] = self._tensor(SIDE * points[:, :2])[None, None]
                prompt["input_labels"] = self._tensor(points[:, 2])[None, None].long()
            prompt["image_embeddings"] = self.encode(image)
            outputs = [self._model(**prompt, multimask_output=several) for several in (False, True)]
            odds = torch.cat([output.pred_masks[0, 0] for output in outputs])
            scores = torch.cat([output.iou_scores[0, 0] for output in outputs])
            return Proposals(odds.float().cpu().numpy(), scores.float().cpu().numpy())

    @staticmethod
    def seen(image: np.ndarray) -> np.ndarray:
        """An (H, W, 3) uint8 picture with no more pixels than the network can use."""
        return Shrunk(image.shape, 2 * SIDE**2).means(np.ascontiguousarray(image))

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def encode(self, image: np.ndarray) -> Any:
        key = hashlib.sha256(np.ascontiguousarray(image).data).digest() + str(image.shape).encode()
        if (encoded := self._encoded.pop(key, None)) is None:
            pixels = self._tensor(image).permute(2, 0, 1)[None] / 255
            pixels = torch.nn.functional.interpolate(pixels, SIDE, mode="bilinear", antialias=True)
            mean, spread = (
                self._tensor(np.array(part))[:, None, None] for part in (_MEAN, _SPREAD)
            )
            encoded = self._model.get_image_embeddings((pixels - mean) / spread)
        self._encoded = dict([*self._encoded.items(), (key, encoded)][-_REMEMBERED:])
        return encoded

    def _tensor(self, values: np.ndarray) -> Any:
        return torch.tensor(values, dtype=torch.float32, device=self._model.device)


@functools.lru_cache(2)
def _load(checkpoint: str) -> Network:
    level, bars = hub_logging.get_verbosity(), hub_logging.is_progress_bar_enabled()
    hub_logging.set_verbosity_error()  # It warns that the checkpoint's video parts go unused.
    hub_logging.disable_progress_bar()
    try:
        here = Path(checkpoint).is_dir() or all(
            isinstance(try_to_load_from_cache(checkpoint, name), str)
            for name in ("config.json", "model.safetensors")
        )
        if not here:
            logging.getLogger("grabkit").warning(
                "Downloading %s from huggingface.co. This happens once.", checkpoint
            )
        kind = AutoConfig.from_pretrained(checkpoint, local_files_only=here).model_type
        if not kind.startswith("sam2"):
            raise ValueError(f"it is a {kind} model")
        model = Sam2Model.from_pretrained(checkpoint, local_files_only=here, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise OSError(
            f"cannot load {checkpoint!r}; name a SAM 2 checkpoint on huggingface.co, or a folder "
            f"that holds one ({str(error).splitlines()[0]})"
        ) from error
    finally:
        hub_logging.set_verbosity(level)
        if bars:
            hub_logging.enable_progress_bar()
    return Network(
        model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
    )
