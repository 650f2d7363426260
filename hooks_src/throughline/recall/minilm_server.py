"""A program for MiniLM's own environment and folder: lines of JSON texts in, of vectors out."""

from __future__ import annotations

import json
import os
import sys
import unicodedata
from importlib import import_module

#: MiniLM's limits: the tokens of a text, and the letters of one token.
_MOST_TOKENS, _LONGEST_PIECE = 200, 20


def main() -> None:
    # Starting up is most of the work, and threads and optimising only add to it.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    numpy, runtime = import_module("numpy"), import_module("onnxruntime")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = runtime.InferenceSession("model_quantized.onnx", options, ["CPUExecutionProvider"])
    with open("vocab.txt", encoding="utf-8") as file:
        vocabulary = {piece: number for number, piece in enumerate(file.read().split("\n"))}
    for line in sys.stdin:
        vectors = []
        # One at a time: in a batch, the int8 model's result depends on the other texts.
        for text in json.loads(line):
            ids = numpy.array([_tokens(text, vocabulary)], numpy.int64)
            ones, zeros = numpy.ones_like(ids), numpy.zeros_like(ids)
            given = {"input_ids": ids, "attention_mask": ones, "token_type_ids": zeros}
            # Whole numbers are shorter to print, and only the direction matters.
            vectors.append((model.run(None, given)[0][0].mean(0) * 1000).astype(int).tolist())
        print(json.dumps(vectors), flush=True)


def _tokens(text: str, vocabulary: dict[str, int]) -> list[int]:
    """BERT's uncased WordPiece, which spares the environment a second compiled package."""
    spaced = ""
    for letter in unicodedata.normalize("NFD", text[:2000].lower()):
        if not unicodedata.combining(letter):
            alone = not letter.isalnum() or "\u3400" <= letter <= "\u9fff"
            spaced += f" {letter} " if alone else letter
    found = [vocabulary["[CLS]"]]
    for word in spaced.split():
        found += _pieces(word, vocabulary)
    return [*found[:_MOST_TOKENS], vocabulary["[SEP]"]]


def _pieces(word: str, vocabulary: dict[str, int]) -> list[int]:
    """A word as its longest known pieces. The vocabulary marks all but a first piece with "##"."""
    found: list[int] = []
    while word:
        mark = "##" if found else ""
        lengths = range(min(len(word), _LONGEST_PIECE), 0, -1)
        length = next((n for n in lengths if mark + word[:n] in vocabulary), None)
        if length is None:
            return [*found, vocabulary["[UNK]"]]
        found.append(vocabulary[mark + word[:length]])
        word = word[length:]
    return found


if __name__ == "__main__":
    main()
