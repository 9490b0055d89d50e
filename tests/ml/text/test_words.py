import copy
import os
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.ml.text.words import JiebaWords, Segmented, StemmedWords

SENTENCE = "李小福是创新办主任，他来到了网易杭研大厦"


def test_a_dictionary_affects_only_its_own_splitter():
    before = JiebaWords().split(SENTENCE)
    assert "杭研" in before and "创新办" not in before
    own = JiebaWords(["\ufeff创新办 3 i", "", "杭研\t0", "主任 0"])
    words = own.split(SENTENCE)
    assert "创新办" in words and "杭研" not in words and "主任" not in words
    assert JiebaWords().split(SENTENCE) == before
    assert "杭研" in JiebaWords(["创新办"]).split(SENTENCE)


def test_the_key_follows_the_dictionary():
    assert JiebaWords([" "]).key == JiebaWords().key != JiebaWords(["创新办"]).key


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text("中国足球队 \r\n\u3000，。aB_'-9😀"))
def test_spans_point_at_the_words(text):
    for splitter in (JiebaWords(), StemmedWords()):
        spans = list(splitter.spans(text))
        assert [word for word, _, _ in spans] == splitter.split(text)
        assert all(word.lower() in text[start:end].lower() for word, start, end in spans)


def test_english_words_are_lower_case_without_punctuation():
    splitter = StemmedWords()
    words = splitter.split("“Running” -- it's _owned_!")
    assert words == ["running", "it", "s", "owned"]
    assert [splitter.stem(w) for w in words if not splitter.is_stop_word(w)] == ["run", "own"]


def test_a_segmented_text_is_a_text():
    text = copy.deepcopy(Segmented("中国队", ["中国", "队"]))
    assert text == "中国队" and text.words == ["中国", "队"]


def test_jieba_is_quiet_needs_no_setuptools_and_avoids_the_temporary_folder(tmp_path):
    (tmp_path / "temp").mkdir()
    script = (
        "import sys; sys.modules['pkg_resources'] = None\n"
        "from classifier.ml.text import words\n"
        "assert not {'jieba', 'nltk'} & set(sys.modules)\n"
        "words.JiebaWords().split('a')\n"
        "words._plain_tokenizer.cache_clear()\n"
        "words.set_cache_folder(sys.argv[1])\n"
        "words.JiebaWords(['b']).split('a')\n"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "cache"],
        env={**os.environ, "TMPDIR": str(tmp_path / "temp")},
        capture_output=True,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert [path.name for path in tmp_path.glob("*/*")] == ["jieba.cache"]
    assert (tmp_path / "cache/jieba.cache").exists()
