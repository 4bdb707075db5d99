"""The public datasets in FAUXWARD_DATA, loaded into one workspace that the accuracy and training scripts share."""

import json
import tarfile
import zlib
from dataclasses import replace

import numpy as np
import polars as pl
from common import DATA, SCRATCH

from fauxward import Workspace
from fauxward.core.classes import STANCES
from fauxward.core.tables import positions
from fauxward.workflows import labelling, pulling

home = Workspace(SCRATCH / "accuracy", own_server=True)
VECTORS = home.folder("cache") / "vectors"
FILES = {
    "ced": "CED_Dataset",
    "pheme": "pheme-rnr-dataset",
    "pheme9": "all-rnr-annotated-threads",
    "re": "rumoureval2019",
    "wico": "wico-graph",
    "politifact": "politifact",
    "covid": "covid-rumours",
    "tw": "twitter1516",
    "dast": "dast",
}


def loaded(name):
    if name not in home.datasets():
        if name in FILES:
            home.ingest(DATA / f"{FILES[name]}.tar.xz", name)
        else:
            with tarfile.open(DATA / "user-graphs.tar.xz") as archive:
                archive.extractall(SCRATCH, filter="data")
            columns = {"id": "new_id", "label": "mature"} if name == "twitch" else {}
            home.ingest(SCRATCH / "user-graphs" / name.replace("twitch", "twitch-de"), name, map=columns)
    return name


def analysed(name):
    """A copy of its own, since a dataset's claims change how it is split."""
    if (copy := f"{name}-analysed") not in home.datasets():
        home.ingest(DATA / f"{FILES[name]}.tar.xz", copy)
    home.analyse(copy)
    return copy


def developed_on(values, one_in):
    return np.array([zlib.crc32((value or "").encode()) % one_in == 0 for value in values])


def labelled_threads(name, target):
    """The threads, with each post's `class`."""
    threads, labels = pulling.threads(home, loaded(name)), labelling.current(home, name).filter(target=target)
    return replace(threads, posts=threads.posts.join(labels["id", "class"], "id", "left", maintain_order="left"))


def with_stances(name):
    """The threads, and each reply's stance as a number, or -1."""
    given = {}
    with tarfile.open(DATA / f"{FILES[name]}.tar.xz") as archive:
        for member in archive:
            if member.name.endswith("-key.json"):
                given |= json.load(archive.extractfile(member))["subtaskaenglish"]
            elif member.name.endswith("threads.csv"):
                given |= pl.read_csv(archive.extractfile(member).read(), infer_schema=False)["id", "stance"].rows()
    threads = pulling.threads(home, loaded(name))
    stances = pl.Series([given.get(id) for id in threads.comments["id"]], dtype=pl.String)
    return threads, positions(stances, pl.Series(STANCES))
