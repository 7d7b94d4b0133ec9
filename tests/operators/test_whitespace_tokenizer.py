import numpy as np
import oracles
from cases import Layer, cases
from record_graphs import WHITE_SPACE, tokens

from arenite import Tensor


@cases("tftext:WhitespaceTokenizer", "string", suite={})
def test_tokenizer(make):
    letters = [*map(chr, WHITE_SPACE), *"ab\u00e9\u2030\u4e2d" * 9]
    texts = ["".join(make.random.choice(letters, make.between(0, 12))) for _ in range(3)]

    def split(values):
        rows = [tokens(text) for text in values]
        return [np.array([t for row in rows for t in row], object), np.cumsum([0, *map(len, rows)])]

    outputs = [Tensor.empty(None, "string"), Tensor.empty(None, "int64")]
    return Layer([Tensor(texts)], outputs, oracle=oracles.formula(split, "a regular expression"))
