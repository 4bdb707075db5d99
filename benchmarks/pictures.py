"""Pictures on vmu: python benchmarks/pictures.py [reposts] [edits] [speed] [scale] [labels]

The cuts were chosen on the two largest events and the even-numbered reposts. The rest is reported as "held".
"""

import io
import sys
import tarfile
import time
import tracemalloc
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import torch
import transformers
from common import DATA, SCRATCH
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fauxward.core.images import ImageStore, upright
from fauxward.core.progress import track
from fauxward.ml import pretrained
from fauxward.ml.images import vectors
from fauxward.ml.images.check import Overlap
from fauxward.ml.images.grouping import place
from fauxward.ml.images.pictures import group, search
from fauxward.ml.linalg import unit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from photographs import EDITS

FOLDER = SCRATCH / "pictures"
STORE, CACHE = ImageStore(FOLDER / "store"), FOLDER / "cache"
NONE_EARLIER = pl.DataFrame(schema={"image": pl.String, "picture": pl.String})
CHOSEN_ON = ["Hurricane Sandy", "BostonMarathon"]
LIMIT = 20  # results of a search


@cache
def vmu():
    """The posts, a row for each image that one shows; and the images, with the `repost` set that each is known in."""
    with tarfile.open(DATA / "vmu.tar.xz") as archive:
        archive.extractall(FOLDER, filter="data")
    root = FOLDER / "vmu"
    ids = {f"images/{path.name}": STORE.put(path.read_bytes()) for path in sorted(root.glob("images/*"))}
    posts = pl.read_csv(root / "posts.csv", infer_schema=False).with_columns(image=pl.col("media").str.split(" "))
    posts = posts.explode("image").with_columns(pl.col("image").replace_strict(ids, default=None)).drop_nulls("image")
    known = pl.read_csv(root / "reposts.csv").select(pl.col("image").replace_strict(ids), repost="picture")
    images = pl.DataFrame({"image": sorted(set(ids.values()))}).join(known, "image", "left", maintain_order="left")
    chosen = posts.filter(pl.col("group").is_in(CHOSEN_ON))["image"].implode()
    return posts, images.with_columns(held=~pl.col("image").is_in(chosen) & (pl.col("repost").fill_null(1) % 2 == 1))


@cache
def grouped():
    images = vmu()[1]
    return images.join(group(NONE_EARLIER, images["image"].to_list(), STORE, CACHE), "image", maintain_order="left")


def parts(table):
    return [("held", table.filter("held")), ("all", table)]


def matches(query):
    return set(search(query, vmu()[1]["image"].to_list(), STORE, CACHE, LIMIT).filter("same")["image"])


def reposts():
    print(f"\n{len(grouped())} images form {grouped()['number'].n_unique()} pictures.")
    print("\n| Real reposts | Pairs in one picture | False pairs |\n|---|---|---|")
    for name, part in parts(grouped().drop_nulls("repost")):
        pairs = [(a[0] == b[0], a[1] == b[1]) for a, b in combinations(part.select("repost", "number").rows(), 2)]
        true, joined = np.array(pairs).T
        print(f"| {name} | {joined[true].sum()} of {true.sum()} | {joined[~true].sum()} of {(~true).sum()} |")


def edits():
    """vmu holds many unlabelled reposts, so a match is false only if the unedited image neither has it nor shares its
    picture. False matches are listed, to be looked at."""
    pictures, rows = dict(grouped().select("image", "number").rows()), []
    for seed, (id, held) in enumerate(track(grouped().select("image", "held").rows(), "Searching")):
        original = upright(STORE.path(id))
        allowed = {other for other in pictures if pictures[other] == pictures[id]}
        for edit in EDITS:
            edit(original, seed).save(file := io.BytesIO(), "JPEG", quality=75)
            found = matches(upright(file.getvalue()))
            if found - allowed:
                allowed |= matches(original)
            rows.append({"edit": edit.__name__, "held": held, "found": id in found, "false": len(found - allowed)})
            for other in found - allowed:
                print(f"False: {edit.__name__} {id} matches {other}")
    print("\n| Edit | Part | Searches | Found | False matches |\n|---|---|---|---|---|")
    for (edit,), table in pl.DataFrame(rows).group_by("edit", maintain_order=True):
        for name, part in parts(table):
            print(f"| {edit} | {name} | {len(part)} | {part['found'].mean():.3f} | {part['false'].sum()} |")


def speed():
    """Images a second of processor time on one thread, from files and with no cache."""
    torch.set_num_threads(1)
    ids = vmu()[1]["image"].to_list()
    plain = transformers.AutoModel.from_pretrained(vectors.MODEL.folder, dtype=torch.float32).eval()

    def at_full_size(some):
        for start in range(0, len(some), vectors.BATCH):
            images = [upright(STORE.path(id)) for id in some[start : start + vectors.BATCH]]
            with torch.inference_mode():
                plain(pixel_values=vectors.pixel_values(images, 224))

    def rate(work, some):
        work(some[:2])
        start = time.process_time()
        work(some)
        return len(some) / (time.process_time() - start)

    peer = rate(at_full_size, ids[:128])
    print(f"\n| Work | Images a second | Against 224 px in float32, at {peer:.1f} |\n|---|---|---|")
    network = pretrained._network(vectors.MODEL.folder, None)
    for dtype in dict.fromkeys([network.dtype, torch.float32]):
        network.to(dtype)
        for name, work in {
            "Vectors": lambda some: vectors.describe(some, STORE, None),
            "Vectors and second checks": lambda some: group(NONE_EARLIER, some, STORE, None),
        }.items():
            ours = rate(work, ids)
            print(f"| {name}, {dtype} | {ours:.1f} | {ours / peer:.2f}x |", flush=True)
    pretrained._network.cache_clear()


def scale():
    """Generated vectors, about three to a picture and a thousand in one, with a second check that knows the truth."""
    print("\n| Vectors | Of them new | Seconds | Peak MB beside the vectors | Checks | Pictures, of |")
    print("|---|---|---|---|---|---|")
    for size, new in (25_000, 25_000), (50_000, 50_000), (100_000, 100_000), (100_000, 1):
        random, checks = np.random.default_rng(0), []
        truth = random.permutation(np.r_[np.zeros(1000, int), random.integers(size // 3, size=size - 1000)])
        centres, noise = random.standard_normal((2, size, vectors.MODEL.width), np.float32)
        generated = unit(centres[truth] + 0.5 * noise)
        first = dict(zip(truth[::-1].tolist(), range(size - 1, -1, -1), strict=True))
        earlier = [first[each] for each in truth[: size - new].tolist()]

        def check(a, b, truth=truth, checks=checks):
            checks.append(None)
            return Overlap(float(truth[a] == truth[b]), (0.8, 1))

        tracemalloc.start()
        start = time.process_time()
        found = place(generated, earlier, check)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        counts = f"{len(checks):,} | {len(set(found)):,}, {len(first):,}"
        print(f"| {size:,} | {new:,} | {seconds:.2f} | {peak:.0f} | {counts} |", flush=True)


def labels():
    """Fake against real, with each event left out in turn. The posts of one image weigh as much as one post."""
    posts = vmu()[0].filter(pl.col("label").is_in(["fake", "real"])).join(grouped(), "image", maintain_order="left")
    posts = posts.with_columns(fake=pl.col("label") == "fake", weight=1 / pl.len().over("image"))
    fake, weight, event = (posts[name].to_numpy() for name in ("fake", "weight", "group"))
    texts = posts["text"].str.replace_all(r"https?:\S+", "").to_numpy()
    seen = sparse.csr_array(vectors.describe(posts["image"].to_list(), STORE, CACHE)[0])
    scores = {name: np.zeros(len(posts)) for name in ("Text", "Image", "Both")}
    for left_out in np.unique(event):
        train = event != left_out
        words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit(texts[train]).transform(texts)
        balanced = weight / np.where(fake, weight[train & fake].sum(), weight[train & ~fake].sum())
        for name, x in zip(scores, (words, seen, sparse.hstack([words, seen], "csr")), strict=True):
            model = LogisticRegression().fit(x[train], fake[train], balanced[train] * weight[train].sum() / 2)
            scores[name][~train] = model.decision_function(x[~train])
    mixed = [each for each in np.unique(event) if min(weight[(event == each) & (fake == y)].sum() for y in (0, 1)) >= 5]
    picture, random = posts["number"].to_numpy(), np.random.default_rng(0)
    draws = [weight * random.poisson(size=picture.max() + 1)[picture] for _ in range(200)]
    print(f"\n| AUC on unseen events | All, with 95% over pictures | {' | '.join(mixed)} |")
    print("|---" * (2 + len(mixed)) + "|")
    for name, score in scores.items():
        low, high = np.quantile([roc_auc_score(fake, score, sample_weight=draw) for draw in draws], [0.025, 0.975])
        subsets = [weight > 0, *(event == each for each in mixed)]
        whole, *each = (f"{roc_auc_score(fake[at], score[at], sample_weight=weight[at]):.2f}" for at in subsets)
        print(f"| {name} | {whole} ({low:.2f} to {high:.2f}) | {' | '.join(each)} |")
    passed_on(posts)


def passed_on(posts):
    """Guess each image's label from the other images of its picture, and from the other images of its event."""
    images = posts.group_by("image", "group", "number").agg(pl.col("fake").mean() > 0.5)

    def right(by):
        others = (pl.col("fake").sum().over(by) - pl.col("fake")) / (pl.len().over(by) - 1)
        return (others > 0.5) == pl.col("fake")

    images = images.with_columns(by_picture=right("number"), by_event=right("group"))
    shared = images.filter(pl.len().over("number") > 1)
    across = images.filter(pl.col("group").n_unique().over("number") > 1)
    print(
        f"\nOf {len(images)} images, {len(across)} share a picture with another event and {len(shared)} with any image."
        f" The picture's other labels are right for {shared['by_picture'].sum()} of those,"
        f" and the event's for {shared['by_event'].sum()}."
    )


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (reposts, edits, speed, scale, labels)}
    for wanted in sys.argv[1:] or PARTS:
        PARTS[wanted]()
