import io
import json
import pickle
import zipfile

import numpy as np
import pytest

from classifier.errors import UserError
from classifier.ml import TextClassifier, model_file
from tests.ml.samples import news

TEXTS, LABELS = news(30)


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def load(content):
    return TextClassifier.load(io.BytesIO(content))


def refused_or_usable(content):
    try:
        model = load(content)
    except UserError:
        return True
    answers = model.answer([*TEXTS[:2], ""])
    return np.isfinite(answers.probabilities).all() and np.isfinite(answers.confidence).all()


@pytest.fixture(scope="module", params=[LABELS, [[label] for label in LABELS]], ids=["one", "sets"])
def model(request):
    options = {
        "muted_words": ["今天"],
        "stop_words": ["我们"],
        "dictionary": ["变速箱 9"],
        "seed": 4,
    }
    return TextClassifier(**options).fit(TEXTS, request.param)


def test_a_loaded_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = TextClassifier.load(str(tmp_path / "model"))
    assert (loaded.predict_proba(TEXTS) == model.predict_proba(TEXTS)).all()
    assert (loaded.muted_words, loaded.dictionary, loaded.seed) == (["今天"], ["变速箱 9"], 4)
    assert saved(loaded) == saved(model)
    folds = [each.out_of_fold(TEXTS, LABELS).confidence for each in (loaded, model)]
    assert (folds[0] == folds[1]).all()


def test_training_is_repeatable():
    assert len({saved(TextClassifier().fit(TEXTS, LABELS)) for _ in range(2)}) == 1


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    def fail(_):
        raise OSError("disk full")

    (path := tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(model_file.os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_foreign_files_are_refused(model):
    content = saved(model)
    files = members(content)
    huge = npy(np.zeros(3)).replace(b"(3,), }" + b" " * 12, b"(3000000000000,), }")
    for foreign in [
        b"",
        pickle.dumps({"a": 1}),
        content[:-30],
        zipped({"model.json": "[]"}),
        zipped({"model.json": "[" * 100_000}),
        zipped(files, zipfile.ZIP_DEFLATED),
        zipped(files | {"extra.npy": npy(np.array([print], object))}),
        zipped(files | {"extra.npy": huge}),
    ]:
        with pytest.raises(UserError, match="not an nbweb model file"):
            load(foreign)


def test_another_format_is_named(model):
    files = members(saved(model))
    header = json.loads(files["model.json"]) | {"format": 99}
    with pytest.raises(UserError, match="format 99"):
        load(zipped(files | {"model.json": json.dumps(header)}))


def test_a_changed_byte_never_changes_the_model(model):
    content = saved(model)
    for place in np.random.default_rng(0).integers(len(content), size=60):
        changed = bytearray(content)
        changed[place] ^= 0x55
        try:
            assert saved(load(changed)) == content
        except UserError:
            continue


def test_no_array_is_trusted(model):
    files = members(saved(model))
    for name in files.keys() - {"model.json"}:
        array = np.load(io.BytesIO(files[name]))
        if name != "recipe.log_counts.npy":  # a file from 0.1.0 has none
            with pytest.raises(UserError):
                load(zipped({other: files[other] for other in files.keys() - {name}}))
        for wrong in (array.ravel()[1:], array[None], array.astype(np.int16)):
            with pytest.raises(UserError):
                load(zipped(files | {name: npy(wrong)}))
        for value in (0, -1, 2**31 - 1, -(2**31), 1e11, np.nan):
            with np.errstate(all="ignore"):
                filled = np.full(array.shape, value).astype(array.dtype)
            assert refused_or_usable(zipped(files | {name: npy(filled)})), (name, value)


def test_no_header_field_is_trusted(model):
    files = members(saved(model))
    header = json.loads(files["model.json"])
    for value in (None, -1, 1e400, "os.system", [], [[1]], ["a", "a", "b"], {"a": 1}):
        changes = [{name: value} for name in header]
        changes += [{"settings": header["settings"] | {name: value}} for name in header["settings"]]
        for change in changes:
            content = zipped(files | {"model.json": json.dumps(header | change)})
            assert refused_or_usable(content), change
