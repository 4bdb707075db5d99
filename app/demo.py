"""Generated threads for the demo. Nothing in them is real, and no accuracy should be quoted from them."""

import random
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from fauxward.commands import Commands
from fauxward.core.errors import InputError
from fauxward.core.progress import say
from fauxward.core.results.data import Demo
from fauxward.core.values import Row

DATASET, FILE = Commands.DEMO, Commands.DEMO_FILE
SCENES = {  # of each event, three that mislead and then three that are genuine
    "coastal storm": (
        "A shark swimming down a flooded street|A wave breaking over the lighthouse|Planes under water at the airport|"
        "A dog rescued from a rooftop|Boats piled up in a car park|Lightning striking the harbour bridge"
    ),
    "election night": (
        "Ballot boxes dumped behind a school|A queue of voters a mile long|An empty hall at the candidate's rally|"
        "Counting staff asleep at their desks|A polling station set up in a launderette|Buses of voters arriving"
    ),
    "wildfire": (
        "A koala drinking from a firefighter's bottle|The whole valley burning, seen from space|An orange sky at noon|"
        "One house left standing in a burnt street|A deer sheltering in a river|A fire tornado crossing the motorway"
    ),
    "city protest": (
        "A million people filling the main square|Police joining the march|A child handing a flower to an officer|"
        "Tanks rolling past the station|A statue toppled into the canal|Shops boarded up along the high street"
    ),
}
PLACES = "Northport Ashby Kelmouth Dunmore Eastvale Harlow Redcliff Stanmoor Wexley Oakhaven Corwen".split()
LEADS = [
    "Unbelievable:",
    "Just now:",
    "Look at this.",
    "Sent in by a reader:",
    "My cousin took this.",
    "Photo:",
    "They won't show you this.",
]
WORDINGS = (
    "{lead} {What} in {place}",
    "{place} right now: {what}",
    "{What}. This is {place} today",
    "I can't believe it, {what} in {place}!",
    "Reports from {place} of {what}",
)
DEBUNK = "That photo of {what} in {place} is fake. It has been edited."
REPLIES = {
    "debunk": (
        "This is fake, the shadows are all wrong.|Photoshopped. Look at the edges!|This picture is from 2014 and "
        "another country.|Old photo, it goes round every year.|Snopes debunked this already "
        "https://example.org/fact-check|Reverse image search says it is from a film.|False alarm, please delete "
        "this.|What a terrible edit, nobody should fall for it."
    ),
    "doubt": (
        "Is this real?|Source?|Can anyone confirm this?|Where exactly was this taken?|I live there and saw nothing"
        " like it.|Hmm, why is no news site reporting it?|Really? That looks odd to me."
    ),
    "witness": (
        "I was there, it was just like this.|My sister sent me the same view from her window.|The local paper has "
        "more pictures of it.|Great shot, credit to the photographer!|Saw it on the evening news too.|Can confirm,"
        " I drove past at six."
    ),
    "react": (
        "Wow.|Stay safe everyone!|That is so sad.|Amazing, what a beautiful picture.|This is awful.|Sharing this "
        "with my family.|What a year.|Oh no|Hope everybody is all right.|Incredible!"
    ),
    "answer": (
        "Thanks, good to know.|You are wrong about that.|Exactly what I thought.|Who cares?|Good point.|No way."
    ),
}
# How often each kind of reply comes under each kind of post.
MIXES = {"fauxtography": (14, 14, 5, 67), "genuine": (3, 8, 13, 76)}


def threads(posts: int = 320, seed: int = 0) -> pl.DataFrame:
    """A plain threads table. A quarter of the posts have no label, to leave something to review."""
    draw = random.Random(seed)
    return pl.DataFrame([row for number in range(posts) for row in _thread(number, draw)], infer_schema_length=None)


def _thread(number: int, draw: random.Random) -> Iterator[Row]:
    event = list(SCENES)[number % len(SCENES)]
    kind = "fauxtography" if draw.random() < 0.4 else "genuine"
    hours, author, lead = draw.expovariate(0.3), f"account{draw.randrange(120)}", draw.choice(LEADS)
    scene, wording = draw.randrange(6) % 3, draw.randrange(len(WORDINGS) * 2) % len(WORDINGS)
    debunks = kind == "genuine" and hours > 6
    day = 20 * (number % len(SCENES)) + scene
    scene += 3 * (kind == "genuine" and not debunks)
    what = SCENES[event].split("|")[scene]
    about = {
        "lead": lead,
        "What": what,
        "what": what[0].lower() + what[1:],
        "place": PLACES[(number % len(SCENES) + 4 * scene) % len(PLACES)],
    }
    post = {
        "id": f"post-{number:03}",
        "created_at": datetime(2024, 3, 1, 9, tzinfo=UTC) + timedelta(days=day, hours=hours),
    }
    yield post | {
        "author": author,
        "text": (DEBUNK if debunks else WORDINGS[wording]).format(**about),
        "likes": int(draw.lognormvariate(5, 1.2)),
        "group": event,
        "images": 1,
        "label": kind if draw.random() < 0.75 else None,
    }
    earlier: list[Row] = []
    for count in range(3 + min(int(draw.lognormvariate(3, 0.7)), 150)):
        parent = post
        tone = draw.choices(("debunk", "doubt", "witness", "react"), MIXES[kind])[0]
        if earlier and draw.random() < 0.35:  # a well-liked reply draws answers
            parent, tone = (
                draw.choices(earlier, [1 + each["likes"] for each in earlier])[0],
                draw.choice(("answer", tone)),
            )
        endorsed = tone == ("debunk" if kind == "fauxtography" else "witness")
        when: Any = parent["created_at"]
        earlier.append(
            {
                "id": f"{post['id']}-{count}",
                "parent_id": parent["id"],
                "author": f"account{draw.randrange(2500)}",
                "created_at": when + timedelta(minutes=draw.lognormvariate(3.3, 1.5)),
                "text": draw.choice(REPLIES[tone].split("|")),
                "likes": int(draw.lognormvariate(2 if endorsed else 0.7, 1.1)),
            }
        )
    yield from earlier


def run_demo(workspace: Commands) -> Demo:
    if DATASET in workspace.datasets() and not workspace.is_generated(DATASET):
        raise InputError(f"This workspace has a dataset '{DATASET}' of your own. Run the demo in another workspace.")
    say("The demo's threads are generated: no post or account is real, and its scores show nothing about accuracy.")
    with tempfile.TemporaryDirectory() as scratch:
        threads().write_csv(path := Path(scratch, FILE))
        workspace.ingest(path, DATASET)
    for name, method in (("demo", "fauxward"), ("demo-ensemble", "ensemble")):
        if name not in workspace.store.names():
            say(f"Training the method {method}.")
            workspace.train("comments", DATASET, name, method=method, encoder="lsa", split="time")
        scored = workspace.score(name, DATASET)
    try:
        workspace.analyse(DATASET)
    except InputError as error:  # no network, for the encoder
        say(f"The demo goes on without claims and stances. {error}")
    return {
        "generated": True,
        "workspace": str(workspace.path),
        **workspace.stats(DATASET),
        "model": "demo",
        "scored": scored["scored"],
    }
