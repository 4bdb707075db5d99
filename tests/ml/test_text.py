"""Polarity, and pretrained models."""

import json
import random as dice
import shutil

import numpy as np
import polars as pl
import pytest
import torch
from textblob import TextBlob

from fauxward.ml import pretrained
from fauxward.ml.text import encoders
from fauxward.ml.text.polarity import polarity
from fauxward.ml.text.texts import Texts


@pytest.mark.parametrize("gaps", [[""], [" "], [" ", " ", "", "\n\n", "\xa0"]])
def test_polarity_is_textblobs(gaps):
    words = """good Bad! not never very really isn't 好 :) : ( ) (!) ! XD x-d D <3 well-off GREAT. ♥ 4 wouldn't've a is
    table fox Chair, etc. @name #sad http://t.co/xD " ' 118""".split()
    draw = dice.Random(0)
    texts = ["".join(word + draw.choice(gaps) for word in draw.choices(words, k=n % 9)) for n in range(2000)]
    assert polarity(pl.Series(texts)) == pytest.approx([TextBlob(text).sentiment.polarity for text in texts], abs=1e-6)


def test_the_same_weights_give_the_same_vectors_under_any_name(tmp_path):
    texts, rows = Texts(pl.Series(["This is fake.", "Is it real?", "Wow"]), tmp_path / "vectors"), np.arange(3)
    (folder := tmp_path / "encoder").mkdir()
    for file in ("config.json", "model.safetensors", "tokenizer.json"):
        shutil.copy(pretrained.ENGLISH.file(file), folder)
    states = [encoders.fit_encoder(name, texts, rows, 0) for name in (pretrained.ENGLISH.name, str(folder))]
    assert [state["pretrained"]["prefix"] for state in states] == ["query:", "query:"]
    assert states[0]["pretrained"]["revision"] == pretrained.ENGLISH.folder.name
    named, copied = (encoders.encode(state, texts) for state in states)
    np.testing.assert_allclose(named, copied, atol=1e-3)
    for change in ({"prefix": ""}, {"pooling": "cls"}):  # neither may come from the cache
        other = states[1] | {"pretrained": states[1]["pretrained"] | change}
        assert np.abs(encoders.encode(other, texts) - copied).max() > 0.01


def test_pooling_and_prefix_come_from_the_models_own_files_and_images_work_too(tmp_path):
    from transformers import BertConfig, BertModel, ViTConfig, ViTModel

    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=9, **small)).save_pretrained(text := tmp_path / "e5")
    (text / "1_Pooling").mkdir()
    (text / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    (text / "config_sentence_transformers.json").write_text(json.dumps({"prompts": {"query": "find: "}}))
    assert pretrained.settle(str(text)) == pretrained.Pretrained(str(text), None, "cls", "find:")
    (network := ViTModel(ViTConfig(image_size=8, patch_size=4, **small)).eval()).save_pretrained(tmp_path / "vision")
    pixels = torch.rand(2, 3, 8, 8)
    found = pretrained.settle(str(tmp_path / "vision")).embed(pixel_values=pixels)
    torch.testing.assert_close(found, network(pixels).last_hidden_state[:, 0], atol=0.05, rtol=0)
