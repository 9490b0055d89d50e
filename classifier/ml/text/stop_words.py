"""The words that the Bayes recipes drop unless a project gives its own list."""

import unicodedata

_CHINESE = """
    的 地 得 了 着 过 之 所 吗 呢 吧 啊 呀 嘛 是 在 有 为 以 于 从 向 对 把 被 给 让 由 到
    和 与 及 或 而 但 并 且 以及 或者 但是 而且 因为 所以 如果 虽然 因此 然后 对于 关于 由于
    我 你 您 他 她 它 我们 你们 他们 她们 它们 自己 这 那 其 该 此 这个 那个 这些 那些 这样
    也 都 就 还 又 再 才 将 已 已经 很 更 最 等 个 一个 一些 什么 就是 还是
"""

# NLTK's English stop word list (the `stopwords` corpus of NLTK Data, from the Snowball project).
_ENGLISH = """
    i me my myself we our ours ourselves you you're you've you'll you'd your yours yourself
    yourselves he him his himself she she's her hers herself it it's its itself they them
    their theirs themselves what which who whom this that that'll these those am is are was
    were be been being have has had having do does did doing a an the and but if or because
    as until while of at by for with about against between into through during before after
    above below to from up down in out on off over under again further then once here there
    when where why how all any both each few more most other some such no nor not only own
    same so than too very s t can will just don don't should should've now d ll m o re ve y
    ain aren aren't couldn couldn't didn didn't doesn doesn't hadn hadn't hasn hasn't haven
    haven't isn isn't ma mightn mightn't mustn mustn't needn needn't shan shan't shouldn
    shouldn't wasn wasn't weren weren't won won't wouldn wouldn't
"""

CHINESE_STOP_WORDS = frozenset(_CHINESE.split())
ENGLISH_STOP_WORDS = frozenset(_ENGLISH.split())


def is_punctuation(word: str) -> bool:
    """Whether the word is only marks, signs and invisible characters."""
    return all(unicodedata.category(character)[0] in "PSC" for character in word)
