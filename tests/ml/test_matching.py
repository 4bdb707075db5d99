import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fauxward.ml.analysis import fact_checks
from fauxward.ml.analysis.fact_checks import MATCHES, match
from fauxward.ml.pretrained import ENGLISH, Pretrained
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.transformer import Transformer
from fauxward.ml.text.word_index import WordIndex, as_prose, stems_of

CLAIMS = {
    "crocodile": "A photograph shows a crocodile swimming through a flooded railway station in Leeds.",
    "garlic": "Eating raw garlic every morning cures diabetes.",
    "cash": "The government will ban cash payments from next January.",
    "mayor": "Mayor Olive Brandt sold the city's public library to her brother.",
    "ballots": "Thousands of postal ballots were found dumped in a river.",
    "phones": "Charging a phone overnight causes brain tumours.",
}
PARAPHRASES = {
    "crocodile": "omg there's a crocodile in the flood water at #LeedsStation https://example.org/1",
    "garlic": "Doctors won't tell you this, but a clove of garlic a day gets rid of your diabetes",
    "cash": "From January you won't be allowed to pay in cash any more, ministers have decided",
}
UNRELATED = ["Lovely walk along the canal with the dog this evening", "Our team lost again, the keeper was dreadful"]


def posts_of(texts):
    rows = list(texts.items()) if isinstance(texts, dict) else [(text, text) for text in texts]
    posts = pl.DataFrame(rows, {"id": pl.String, "text": pl.String}, orient="row")
    return posts.with_columns(created_at=pl.lit(None, pl.Datetime(time_zone="UTC")))


def checks_of(claims):
    return posts_of(claims).select("id", claim="text", title=None, date=None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors")


@pytest.fixture
def likely(folder):
    def pairs(posts, claims):
        return set(match(posts_of(posts), checks_of(claims), folder).filter("likely")["post", "fact_check"].rows())

    return pairs


def test_each_post_with_words_gets_its_nearest_in_order(folder):
    posts = posts_of(PARAPHRASES | {"none": None, "link": "@ann https://example.org/2", "face": "😮 !!"})
    found = match(posts, checks_of(CLAIMS), folder)
    assert found.schema == MATCHES
    assert found["post", "rank"].rows() == [(post, rank) for post in PARAPHRASES for rank in range(1, 6)]
    assert found.filter(rank=1)["fact_check"].to_list() == list(PARAPHRASES)
    assert found.select(pl.col("likeness").diff().over("post").max()).item() <= 0
    assert found["likeness"].is_between(0, 1).all()
    assert_frame_equal(match(posts, checks_of(CLAIMS), folder, nearest=2), found.filter(pl.col("rank") <= 2))


@pytest.mark.parametrize(("posts", "claims"), [({}, CLAIMS), (PARAPHRASES, {}), (["!"], CLAIMS)])
def test_nothing_to_match(posts, claims):
    assert_frame_equal(match(posts_of(posts), checks_of(claims), None), MATCHES.to_frame())


@pytest.mark.parametrize("claim", ["", "It is not so"])
def test_a_fact_check_without_stems_is_never_likely(likely, claim):
    assert not likely(UNRELATED, {"empty": claim})


@pytest.mark.parametrize("size", [1, 5, 50])
def test_paraphrases_are_likely_and_other_posts_are_not(likely, size):
    more = {str(day): f"A lottery winner gave away {day} houses in Ohio." for day in range(44)}
    claims = dict(list((CLAIMS | more).items())[:size])
    posts = PARAPHRASES | dict(zip("ab", UNRELATED, strict=True))
    assert likely(posts, claims) == {(id, id) for id in PARAPHRASES if id in claims}


def test_short_and_generic_posts_are_not_likely(likely):
    assert not likely(["Olive Brandt", "garlic", "Is this photograph real?", "lol", "Thank you Mayor!"], CLAIMS)


def test_a_short_post_that_is_the_claim_is_likely(likely):
    assert likely({"post": "Garlic cures diabetes"}, CLAIMS) == {("post", "garlic")}


@pytest.mark.parametrize("copies", [0, 8])
def test_every_publishers_check_of_a_claim_is_likely(likely, copies):
    others = {f"garlic {copy}": "Garlic is a cure for diabetes." for copy in range(1 + copies)}
    found = {check for _, check in likely({"post": PARAPHRASES["garlic"]}, CLAIMS | others)}
    assert len(found) == min(2 + copies, 5)
    assert all(check.startswith("garlic") for check in found)


def test_the_title_counts(folder):
    checks = checks_of({"a": "A viral image is genuine.", "b": "A viral image is genuine."})
    checks = checks.with_columns(title=pl.Series([None, "Did a Crocodile Swim Through Leeds Station?"]))
    assert match(posts_of(PARAPHRASES), checks, folder).filter("likely")["post", "fact_check"].rows() == [
        ("crocodile", "b")
    ]


def test_a_posts_rows_do_not_depend_on_other_posts_or_on_order(folder, monkeypatch):
    posts = posts_of(PARAPHRASES | {"copy": PARAPHRASES["cash"], "es": "El ajo crudo cura la diabetes"})
    checks = checks_of(CLAIMS | {"twin": CLAIMS["cash"]})
    together = match(posts, checks, folder)
    alone = pl.concat(match(post, checks.reverse(), folder) for post in posts.iter_slices(1))
    assert_frame_equal(together, alone, abs_tol=2e-4)
    monkeypatch.setattr(fact_checks, "CHUNK", 2)
    monkeypatch.setattr(fact_checks, "PAIRS_AT_ONCE", 1)
    assert_frame_equal(together, match(posts, checks, folder), abs_tol=2e-4)


def test_only_new_texts_are_encoded(tmp_path, monkeypatch):
    posts, encoded, embed = posts_of(PARAPHRASES), [], Pretrained.embed
    Transformer(ENGLISH, tmp_path).encode(cleaned(posts["text"]))

    def counted(model, input_ids):
        encoded.extend([model] * len(input_ids))
        return embed(model, input_ids=input_ids)

    monkeypatch.setattr(Pretrained, "embed", counted)
    match(posts, checks_of(CLAIMS), tmp_path)
    assert encoded.count(ENGLISH) == len(CLAIMS)
    encoded.clear()
    match(posts, checks_of(CLAIMS | {"new": "Bees can count to nine."}), tmp_path)
    assert len(encoded) == len(set(encoded)) == 2


def test_posts_find_fact_checks_in_other_languages(likely):
    claims = {"garlic": CLAIMS["garlic"], "cash": "El gobierno prohibirá los pagos en efectivo desde enero."}
    posts = {
        "de": "Roher Knoblauch am Morgen heilt Diabetes, sagen die Ärzte",
        "zh": "每天早上吃生大蒜可以治愈糖尿病",
        "en": "The government is banning all cash payments in January",
        "es": "A partir de enero ya no se podrá pagar en efectivo",
        "other": "Esta tarde hemos paseado con el perro por la orilla del canal",
    }
    assert likely(posts, claims) == {("de", "garlic"), ("zh", "garlic"), ("en", "cash"), ("es", "cash")}


@pytest.mark.parametrize(
    "texts",
    [
        ["Kunywa maji ya moto na limau kunaponya saratani", "Timu yetu ya mpira ilishinda mechi ya jana"],
        ["எலுமிச்சை கலந்த வெந்நீர் குடித்தால் புற்றுநோய் குணமாகும்", "இன்று காலை சென்னையில் பெட்ரோல் விலை மீண்டும் உயர்ந்தது"],
        ["DETENIDO EL ALCALDE DE SEVILLA POR ROBAR FONDOS", "NUEVA LEY PROHÍBE LOS PERROS EN LAS PLAYAS"],
    ],
)
def test_foreign_texts_are_not_alike_for_being_foreign(likely, texts):
    assert likely(texts, texts) == {(text, text) for text in texts}


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("RT @ann: Help the #RedCrossAppeal2020pic.twitter.com/a1", "Help the Red Cross Appeal 2020"),
        ("@ann @bob Ask @BBCNews &amp; McDonald’s https://example.org", "Ask BBC News & McDonald's"),
        ("It is shut — Ann Lee (@ann) May 5, 2020", "It is shut Ann Lee"),
        ("THE BRIDGE IS SHUT", "the bridge is shut"),
    ],
)
def test_prose(text, prose):
    assert as_prose(pl.Series([text])).item() == prose


def test_short_foreign_words_are_left_out():
    stems = stems_of(pl.Series(["The mayor's tax isn't legal", "los 12 perros del río"]), np.array([True, False]))
    assert stems.list.sort().to_list() == [["legal", "mayor", "tax"], ["12", "perro"]]


def test_rare_words_count_more_and_unknown_words_against():
    index = WordIndex(pl.Series([["rare", "bird"], *[["common", "bird"]] * 9]))
    both, alone, diluted = index.scores(pl.Series([["rare", "common"], ["rare"], ["rare", "unknown"]]))
    assert both[0] > both[1] > 0
    assert alone[0] > diluted[0] > diluted[1] == 0
