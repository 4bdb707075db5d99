"""Download images from strangers' addresses: `guard` says where to, `request` asks once, `downloader` gets one."""

from fauxward.ingest.fetching.batches import FETCHED, fetch

__all__ = ["FETCHED", "fetch"]
