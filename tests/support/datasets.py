"""A small data set in many forms, and models whose answers follow from arithmetic."""

import csv
import zipfile

import numpy as np
from PIL import Image

from arenite import SubgraphBuilder

PIXELS = {"scale": 1 / 255, "zero_point": -128}
NAMES = np.array(["ant", "bee", "cat", "dog"])
# A model that hands on its 2 by 2 image answers with the brightest pixel.
BRIGHTEST, LABELS = np.array([0, 0, 1, 1, 2, 3, 3, 0]), np.array([0, 0, 0, 1, 2, 2, 3, 3])
IMAGES = (np.eye(4)[BRIGHTEST] * 153 + 51).reshape(-1, 2, 2).astype(np.uint8)
REAL = IMAGES / 255
CONFUSION = [[2, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]]


def handing_on(path, dtype="int8", shape=(1, 2, 2, 1), quantization=PIXELS):
    net = SubgraphBuilder()
    given = net.input(dtype, shape, **({} if dtype == "float32" else quantization))
    path.write_bytes(net.returns(net.op("RESHAPE", given, net.constant([1, -1]))).tflite())
    return path


def archive(folder, x=REAL, y=LABELS):
    np.savez_compressed(folder / "data.npz", x=x, y=y)
    return folder / "data.npz"


def arrays(folder, x=REAL, y=LABELS):
    np.save(folder / "X_test.npy", x)
    np.save(folder / "y_test.npy", y)
    return folder / "X_test.npy"


def sheet(folder, x=REAL, y=LABELS, change=str, **dialect):
    with (path := folder / "data.csv").open("w", newline="") as file:
        rows = [[*values.ravel().tolist(), label] for values, label in zip(x, y, strict=True)]
        csv.writer(file, **dialect).writerows([[*range(x[0].size), "Label"], *rows])
    path.write_text(change(path.read_text()), "utf-8")
    return path


def pictures(folder, x=IMAGES, y=LABELS, mode="L", suffix="png", zoom=1):
    for index, (pixels, label) in enumerate(zip(x, y, strict=True)):
        (own := folder / "data" / str(label)).mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
        image.convert(mode).save(own / f"{index}.{suffix}")
        (own / "._0.png").write_text("what macOS leaves")
    return folder / "data"


def indexed(text):
    """As pandas writes it."""
    return "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines()))


def workbook(path, **sheets):
    """The least that makes an .xlsx file. Each sheet is a list of rows."""
    main, office = "http://schemas.openxmlformats.org/", "officeDocument/2006/relationships"

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def links(kind, targets):
        each = (
            f'<Relationship Id="r{k}" Type="{main}{office}/{kind}" Target="{target}"/>'
            for k, target in enumerate(targets)
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    names = (f'<sheet name="{n}" sheetId="{k + 1}" r:id="r{k}"/>' for k, n in enumerate(sheets))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", links("officeDocument", ["xl/workbook.xml"]))
        book.writestr(
            "xl/_rels/workbook.xml.rels",
            links("worksheet", [f"worksheets/{n}.xml" for n in sheets]),
        )
        listed = f"<sheets>{''.join(names)}</sheets>"
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{main}{office}">{listed}</workbook>')
        for name, rows in sheets.items():
            text = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{text}</sheetData></worksheet>"
            )
    return path
