"""Made-up texts on four topics. Each topic has many words, so a few texts show few of them."""

import random

TOPICS = ("A", "B", "C", "D")


def topic_texts(count, seed, topics=TOPICS):
    """Texts and their topics, which take turns."""
    rng = random.Random(seed)
    labels = [topics[row % len(topics)] for row in range(count)]
    texts = []
    for label in labels:
        words = [f"{label.lower()}{rng.randrange(200)}" for _ in range(6)]
        words += [f"x{rng.randrange(100)}" for _ in range(3)]
        texts.append(" ".join(rng.sample(words, len(words))))
    return texts, labels
