import nltk.data
import pytest

from classifier.errors import UserError
from classifier.files import Source, read
from classifier.files.readers import nltk_corpus
from tests.files.samples import EXPECTED, NEWS, TEXTS, csv_text, pairs, xlsx, zipped


def by_label(pattern):
    return {pattern.format(label=label, n=n): text for n, (text, label) in enumerate(NEWS)}


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/{n}.txt",
        "语料/样本/{label}/{n}",
        "train/{label}/2024/{n}.txt",
        "a\\{label}\\{n}.txt",
    ],
)
def test_a_folder_for_each_label(rows_in, pattern):
    litter = {"__MACOSX/._a.txt": "x", "a/.DS_Store": "x", "README.txt": "About these files"}
    assert sorted(pairs(rows_in("a.zip", zipped(by_label(pattern) | litter)))) == sorted(EXPECTED)


def test_a_folder_on_disk(tmp_path):
    for name, text in by_label("news/{label}/{n}.txt").items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="gb18030")
    (tmp_path / "secret.txt").write_text("outside")
    (tmp_path / "news/体育/link.txt").symlink_to(tmp_path / "secret.txt")
    assert sorted(pairs(read(Source("news", tmp_path / "news")))) == sorted(EXPECTED)


def test_names_as_chinese_windows_writes_them(rows_in):
    content = zipped({"AAAA/1.txt": "one", "BBBB/1.txt": "two", "CCCC/1.txt": "three"})
    for stand_in, name in ((b"AAAA", "体育"), (b"BBBB", "财经"), (b"CCCC", "汽车")):
        content = content.replace(stand_in, name.encode("gbk"))
    assert {row.labels[0] for row in rows_in("a.zip", content)} == {"体育", "财经", "汽车"}


def test_a_class_list_names_the_folders(rows_in):
    files = {
        "s/ClassList.txt": "C01\t体育\nC02\t财经\n",
        "s/x/C01/1.txt": "a",
        "s/x/C02/1.txt": "b",
    }
    assert pairs(rows_in("a.zip", zipped(files))) == [("a", ["体育"]), ("b", ["财经"])]


def test_a_class_list_names_the_numbers_in_a_table(rows_in):
    names = ["体育", "财经", "汽车"]
    table = "".join(f"{text}\t{names.index(label)}\n" for text, label in NEWS)
    files = {"data/class.txt": "\n".join(names), "data/train.txt": table}
    assert pairs(rows_in("a.zip", zipped(files))) == EXPECTED


@pytest.mark.parametrize("suffix", ["txt", "csv"])
def test_a_file_for_each_label(rows_in, suffix):
    files = {f"{name}.{suffix}": "\n".join(t for t, n in NEWS if n == name) for _, name in NEWS}
    assert sorted(pairs(rows_in("a.zip", zipped(files)))) == sorted(EXPECTED)


def test_articles_in_one_folder_have_no_labels(rows_in):
    files = {f"稿件/{n * 5}.txt": text for n, text in enumerate(TEXTS)}
    assert pairs(rows_in("a.zip", zipped(files))) == [(text, []) for text in TEXTS]


def test_several_tables_and_files_that_cannot_be_read(rows_in):
    files = {
        "1.csv": csv_text(NEWS),
        "2.xlsx": xlsx(NEWS),
        "photo.jpg": "x",
        "inner.zip": zipped({"a.txt": "x"}),
    }
    rows = rows_in("a.zip", zipped(files))
    assert pairs(rows[:-2]) == EXPECTED * 2
    assert "photo.jpg" in str(rows[-2].problem)
    assert "inside an archive" in str(rows[-1].problem)


def test_an_entry_cannot_reach_outside(tmp_path, rows_in):
    assert pairs(rows_in("a.zip", zipped({"../escaped.txt": "one"}))) == [("one", [])]
    assert not (tmp_path.parent / "escaped.txt").exists()


@pytest.mark.parametrize("packed", [True, False])
def test_nltk_movie_reviews(tmp_path, monkeypatch, packed):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.raises(UserError, match=r"nltk\.downloader movie_reviews"):
        list(read(nltk_corpus.TRAINING))
    reviews = {
        f"movie_reviews/{label}/cv{n:03}.txt": f"{label} {n}"
        for label in ("neg", "pos")
        for n in range(201)
    }
    (tmp_path / "corpora").mkdir()
    if packed:
        (tmp_path / "corpora/movie_reviews.zip").write_bytes(zipped(reviews))
    else:
        for name, text in reviews.items():
            (tmp_path / "corpora" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "corpora" / name).write_text(text)
    assert pairs(read(nltk_corpus.TRAINING)) == [("neg 0", ["neg"]), ("pos 0", ["pos"])]
    assert len(list(read(nltk_corpus.TEST))) == 400
