"""News with a column for each of several fields, and the ways to read it as one field or three."""

import csv
import random
import re
from collections import Counter
from pathlib import Path

from benchmarks.harness.corpora import read_rows

# By the project's name, the values of `--field`.
LAYOUTS = {
    "one": ["section"],
    "labels": ["section", "topics:several", "region"],
    "keywords": ["section", "topics:several", "keywords:keywords"],
}
TOPICS = 40
# More would pass the limit of 200,000 keywords.
RENAMINGS = 12
REGIONS = re.compile("北京|上海|广东|深圳|香港|台湾|美国|日本|韩国|印度|英国|俄罗斯|中国")
# A text, its section and its keywords.
Story = tuple[str, str, list[str]]


def headline_stories(count: int) -> list[Story]:
    """From `toutiao_keywords`. Past its end, two of a section's headlines give half each.

    Every other pass renames the keywords that occur once, as an archive keeps meeting new ones.
    """
    rows, rng = read_rows("toutiao_keywords", "train", "keywords"), random.Random(0)
    uses = Counter(word for row in rows for word in row["keywords"])
    sections: dict[str, list[str]] = {}
    for row in rows:
        sections.setdefault(row["label"], []).append(row["text"])
    stories = []
    for number in range(count):
        turn, row = number // len(rows), rows[number % len(rows)]
        text, other = row["text"], rng.choice(sections[row["label"]])
        text = f"{text[: len(text) // 2]}{other[len(other) // 2 :]} {turn}" if turn else text
        words = [
            f"{w}{turn // 2 % RENAMINGS or ''}" if uses[w] == 1 else w for w in row["keywords"]
        ]
        stories.append((text, row["label"], words))
    return stories


def article_stories(count: int) -> list[Story]:
    """From `sogou_news`, with the keywords that jieba finds in each one's opening."""
    from jieba.analyse import extract_tags

    rows = read_rows("sogou_news", "train")
    drawn = random.Random(0).sample(rows, min(count, len(rows)))
    return [(row["text"], row["label"], extract_tags(row["text"][:100], 5)) for row in drawn]


def write_stories(path: Path, stories: list[Story], *, tagged: bool = True) -> Path:
    """Topics are the commonest keywords, or else the section. The region is the first one named."""
    uses = Counter(word for _, _, words in stories for word in words)
    common = dict(uses.most_common(TOPICS))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", *["section", "topics", "region", "keywords"] * tagged])
        for text, section, words in stories:
            topics = "|".join(word for word in words if word in common) or section
            region = [*REGIONS.findall(text), "其他"][0]
            writer.writerow([text, *[section, topics, region, ",".join(words)] * tagged])
    return path
