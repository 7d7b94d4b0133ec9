"""The page that `arenite evaluate --html` writes."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from arenite.arrays import Array
from arenite.formats.datasets.folders import picture_axes
from arenite.reports.html import render

_MOST_CLASSES = 40  # in a matrix. Beyond that, the page lists the commonest mistakes.
_THUMBNAIL = (96, 96)


def evaluation_page(document: dict[str, Any], worst: Sequence[Any], target: str) -> str:
    """`worst` has the real inputs of the document's worst samples, as `inputs`. The first of
    each is pictured."""
    mistakes = []
    if len(document["confusion"] or ()) > _MOST_CLASSES:
        matrix = np.array(document["confusion"])
        np.fill_diagonal(matrix, 0)
        places = np.argsort(-matrix, axis=None, kind="stable")[:_MOST_CLASSES]
        cells = (divmod(int(place), len(matrix)) for place in places)
        mistakes = [
            (row, column, matrix[row, column]) for row, column in cells if matrix[row, column]
        ]
    return render(
        "evaluation.html",
        report=document,
        both=[document, *filter(None, [document["against"]])],
        target=target,
        small=len(document["confusion"] or ()) <= _MOST_CLASSES,
        mistakes=mistakes,
        pictures=[_picture(miss.inputs[0]) for miss in worst],
    )


def _picture(values: Array) -> str | None:
    """As a data URL, from black at its least value to white at its greatest."""
    axes = picture_axes(values.shape)
    if not axes:
        return None
    planar = axes[2] > 1 and values.shape[-1] != axes[2]
    pixels = (np.moveaxis(values, -3, -1) if planar else values).reshape(axes)
    levels = ((pixels - pixels.min()) * 255 / (np.ptp(pixels) or 1)).astype(np.uint8)
    image, file = Image.fromarray(levels[..., 0] if axes[2] == 1 else levels[..., :3]), io.BytesIO()
    image.thumbnail(_THUMBNAIL)
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
