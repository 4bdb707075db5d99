"""The order of spreaders, and the lasting of ids."""

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from fauxward.ml.analysis import lineage, spreaders

counts = st.tuples(st.integers(1, 8), st.integers(0, 500), st.integers(0, 10**7))


@given(st.lists(counts, min_size=2, max_size=20))
def test_one_claim_never_comes_before_a_habit(accounts):
    rows = pl.DataFrame(accounts, ["of_concern", "others", "reach"], orient="row").with_row_index("user")
    found = spreaders.ranked(rows.with_columns(claims=pl.col("of_concern") + pl.col("others"), taken_back=0, first=1))
    assert found.height == len(accounts) and (found["of_concern"] == 1).is_sorted()


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=40))
def test_an_id_passes_to_one_set_at_most_and_an_unchanged_set_keeps_its_own(sets):
    rows = pl.DataFrame(sets, {"old": pl.Int64, "new": pl.Int64}, orient="row").with_row_index("user")
    heirs = lineage.heirs(lineage.overlaps(rows["user", "new"], rows["user", "old"]))
    assert heirs["old"].is_unique().all() and heirs["new"].is_unique().all()
    same = lineage.heirs(lineage.overlaps(rows.select("user", new=pl.col("old") + 10), rows["user", "old"]))
    assert sorted(same.rows()) == [(old + 10, old) for old in rows["old"].unique().sort()]
