import pytest

from classifier.ml.text.bylines import credited_names, find_bylines


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("比赛结束。(完)\n【编辑:张小三】", {"张小三"}),
        ("本报讯（记者 李四、王五五 通讯员 赵六）昨天", {"李四", "王五五", "赵六"}),
        ("本报记者 李四 报道\n昨天开赛。责任编辑：王五", {"李四", "王五"}),
        ("记者了解到，比赛照常进行。", set()),
        ("By Jane Q. Roe and John Doe\nThe match ended.", {"Jane Q. Roe", "John Doe"}),
        ("It ended. (Reporting by Jane Roe; Editing by Sam O'Poe)", {"Jane Roe", "Sam O'Poe"}),
        ("A goal by John Doe won it. By then it was dark.", set()),
    ],
)
def test_credits_are_read(text, names):
    assert credited_names(text) == names


def test_a_rare_name_or_one_in_the_news_is_no_byline():
    texts = ["By Jane Roe\nRain.", "By John Doe\nSun.", "John Doe won."] * 3 + ["By Sam Poe"]
    assert find_bylines(texts) == [("Jane Roe", 3)]
