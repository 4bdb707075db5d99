"""No account can be read from a pseudonymised export, and what names none stays as it was."""

import re

import polars as pl
import pytest
from helpers import CASES
from hypothesis import given
from hypothesis import strategies as st

from fauxward.privacy.pseudonyms import Pseudonyms

USERS = pl.DataFrame({"id": ["501", "2", "bob_smith"], "name": ["Jane Doe", None, None]})
NAMES = Pseudonyms(b"key", USERS, ["www.local-paper.example"])
FORMS = """https://{}.substack.com/p/x {}.substack.com github.com/{} https://www.facebook.com/profile.php?id={}
https://web.archive.org/web/2020/https://twitter.com/{}/status/1 https://l.example/?to=https%3A%2F%2Fx.com%2F{}
https%3A%2F%2Fx.com%2F{} [her](/user/{}) [her](/{}) https://bbc.com/news,@{} https://x.com/{}/status/20 cc:@{} 回复@{}:
https://{}.example {}.com www.{}.nz bsky.app/profile/did%3Aplc%3A{} did%3Aplc%3A{} {}@mail.example @{}@social.example
so...{}.me /u/{} r/u_{} https://www.reddit.com/r/u_{}/comments/abc/title/ https://www.theguardian.com/profile/{} ＠{}
https://bbc.com/news?ref={} https://{}.blogs.nytimes.com/a https://{}@bbc.com/ https://bbc.com.{}.example/a""".split()
TEXT = st.text("ab ,;!?()\n'\"é好", max_size=6)


@given(TEXT, TEXT)
def test_no_form_of_link_or_mention_keeps_a_name(before, after):
    for form in FORMS:
        assert "alice" not in NAMES.text(f"{before} {form.format('alice')}{after.lstrip('ab')}"), form


@pytest.mark.parametrize(
    "text",
    [
        "m@2",
        "meet @5pm, or @10:30",
        "bbc.com/news",
        "see https://www.snopes.com/fact-check/harbour-bridge/.",
        "https://www.local-paper.example/story",
        "https://x.com/i/status/20 on twitter.com",
        "and/or 1/2, e.g. threads.csv in the U.S.A.",
    ],
)
def test_what_names_no_account_is_kept(text):
    assert NAMES.text(text) == text


def test_one_account_has_one_pseudonym_and_links_stay_apart():
    assert (
        NAMES.text("@Jane Doe is wrong, /u/bob\\_smith") == f"@{NAMES.of('501')} is wrong, /u/{NAMES.of('bob_smith')}"
    )
    one, again, other = (NAMES.text(f"https://medium.com/{path}") for path in ("a", "a", "b"))
    assert one == again != other and one.startswith("medium.com/")


def test_an_export_of_awkward_cases(home, name, tmp_path):
    home.ingest(CASES / "records/pseudonym-cases.csv", name)
    for what in ("posts", "comments"):
        home.export(name, tmp_path / "a.csv", what=what)
        assert not re.search("(?i)jane|doe|john|smith|1000|bob|plc", (tmp_path / "a.csv").read_text())
    home.export(name, tmp_path / "a.csv")
    post = pl.read_csv(tmp_path / "a.csv").filter(id="p1").row(0, named=True)
    assert post["community"] == f"u_{post['author']}"
