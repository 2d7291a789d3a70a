"""Made-up facts and queries with the word frequencies of real text. A new seed gives new inputs."""

import random
import re
from collections import Counter
from itertools import accumulate
from pydoc_data.topics import topics


class Texts:
    def __init__(self, language: str, seed: int) -> None:
        self._random = random.Random(seed)
        self._gap = " " if language == "en" else ""
        if language == "en":  # the words of Python's own manual, as often as they occur there
            counts = Counter(re.findall(r"[A-Za-z_]{2,}", " ".join(topics.values())))
            self._words, weights = list(counts), list(counts.values())
        else:  # words of the 3,700 commonest characters, both by Zipf's law
            characters = [
                bytes((high, low)).decode("gb2312") for high in range(0xB0, 0xD7) for low in range(0xA1, 0xFF)
            ]
            self._random.shuffle(characters)
            common = list(accumulate(1 / (rank + 10) for rank in range(len(characters))))
            sizes = self._random.choices((1, 2, 2, 2, 3), k=8_000)
            self._words = [
                "".join(self._random.choices(characters, cum_weights=common, k=size)) for size in sizes
            ]
            weights = [1 / (rank + 3) for rank in range(len(sizes))]
        self._weights = list(accumulate(weights))
        self._made: list[list[str]] = []

    def fact(self) -> str:
        words = self._random.choices(self._words, cum_weights=self._weights, k=self._random.randint(9, 20))
        self._made.append(words)
        return f"{self._gap.join(words)} svc{len(self._made)}"

    def query(self) -> str:
        return self._gap.join(self._random.sample(self._random.choice(self._made), 4))
