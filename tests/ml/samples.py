"""Made-up corpora: each label has words of its own, among words that all share."""

import numpy as np

CHINESE = {
    "体育": "球队 比赛 冠军 进球 教练 联赛",
    "财经": "股票 银行 基金 利率 上涨 投资",
    "汽车": "轿车 发动机 油耗 车型 试驾 变速箱",
}
COMMON = "今天 记者 表示 我们 已经 可能 目前 北京 消息 认为"


def news(count=90, seed=0):
    """Chinese texts that are easy to tell apart, and their labels."""
    random = np.random.default_rng(seed)
    labels = [list(CHINESE)[number % len(CHINESE)] for number in range(count)]
    texts = []
    for label in labels:
        words = [*random.choice(CHINESE[label].split(), 3), *random.choice(COMMON.split(), 4)]
        texts.append("".join(random.permutation(words)) + "。")
    return texts, labels


def noisy(count, shares, seed=0, clarity=0.25):
    """Texts of 12 Latin words, some of which belong to the label, and their label numbers."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), count, p=np.divide(shares, sum(shares)))
    anyone = random.integers(len(shares), size=(count, 12))
    owners = np.where(random.random((count, 12)) < clarity, labels[:, None], anyone)
    numbers = owners * 20 + random.integers(20, size=(count, 12))
    return [" ".join(f"{number}x" for number in row) for row in numbers.tolist()], labels
