"""A program for the private environment: lines of JSON texts in, lines of JSON vectors out."""

from __future__ import annotations

import gc
import importlib
import json
import os
import sys
import unicodedata

_MOST_TOKENS = 200
_LONGEST_PIECE = 20


def tokens(text: str, vocabulary: dict[str, int]) -> list[int]:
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


def serve(folder: str) -> None:
    # Starting up is most of the work, and collecting, threads and optimising only add to it.
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    numpy, runtime = map(importlib.import_module, ("numpy", "onnxruntime"))
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = runtime.InferenceSession(
        os.path.join(folder, "model_quantized.onnx"), options, ["CPUExecutionProvider"]
    )
    with open(os.path.join(folder, "vocab.txt"), encoding="utf-8") as file:
        vocabulary = {piece: number for number, piece in enumerate(file.read().split("\n"))}
    for line in sys.stdin:
        vectors = []
        # One at a time: in a batch, the int8 model's result depends on the other texts.
        for text in json.loads(line):
            ids = numpy.array([tokens(text, vocabulary)], numpy.int64)
            given = {
                "input_ids": ids,
                "attention_mask": numpy.ones_like(ids),
                "token_type_ids": numpy.zeros_like(ids),
            }
            by_token = model.run(None, given)[0][0]
            # Whole numbers are shorter to print, and only the direction matters.
            vectors.append((by_token.mean(0) * 1000).astype(int).tolist())
        print(json.dumps(vectors), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
    # Unloading the runtime in the orderly way is slow, and nothing is left to save.
    os._exit(0)
