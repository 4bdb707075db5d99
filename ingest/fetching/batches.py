"""Many downloads, from several hosts at once."""

import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import polars as pl

from fauxward.core.images import OUTCOME, BadImageError, ImageStore
from fauxward.core.progress import progress
from fauxward.core.values import Row
from fauxward.ingest.fetching import guard
from fauxward.ingest.fetching.downloader import Downloader
from fauxward.ingest.fetching.request import DownloadError

FETCHED = pl.Schema({**OUTCOME, "passing": pl.Boolean()})  # `passing`: the problem may go away on a later try
HOSTS_AT_ONCE = 8
BATCH_ROWS, BATCH_SECONDS = 200, 2.0


def fetch(addresses: Sequence[str], store: ImageStore, allowed_hosts: Collection[str]) -> Iterator[pl.DataFrame]:
    """Put the images into the store, and yield a row for each distinct address, in small batches as they finish."""
    waiting = _by_host(addresses)
    running: dict[Future[bytes], deque[str]] = {}  # each download, with the addresses of its host from it on
    downloader, pool = Downloader(allowed_hosts), ThreadPoolExecutor(HOSTS_AT_ONCE)
    rows: list[Row] = []
    due = time.monotonic() + BATCH_SECONDS
    try:
        with progress("Downloading images", sum(map(len, waiting))) as advance:
            while waiting or running:
                while waiting and len(running) < HOSTS_AT_ONCE:
                    queue = waiting.popleft()
                    running[pool.submit(downloader.download, queue[0])] = queue
                for download in wait(running, BATCH_SECONDS, FIRST_COMPLETED).done:
                    queue = running.pop(download)
                    rows.append({"address": queue.popleft(), "passing": False} | _outcome(download, store))
                    advance(1)
                    if queue:
                        waiting.append(queue)
                if rows and (len(rows) >= BATCH_ROWS or time.monotonic() > due or not (waiting or running)):
                    yield pl.DataFrame(rows, FETCHED)
                    rows, due = [], time.monotonic() + BATCH_SECONDS
    finally:
        downloader.stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _by_host(addresses: Sequence[str]) -> deque[deque[str]]:
    queues: dict[str | None, deque[str]] = defaultdict(deque)
    for address in dict.fromkeys(addresses):
        url = guard.web_url(address)
        queues[guard.host_of(url) if url else None].append(address)
    return deque(queues.values())


def _outcome(download: Future[bytes], store: ImageStore) -> Row:
    """Images are decoded here, one at a time, since a large one takes hundreds of megabytes."""
    try:
        return {"image": store.put(download.result())}
    except BadImageError as error:
        return {"problem": str(error)}
    except DownloadError as error:
        return {"problem": str(error), "passing": error.passing}
