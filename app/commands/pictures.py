"""Images, and the pictures that they form."""

from pathlib import Path
from typing import Unpack

from fauxward.base import Base
from fauxward.commands.arguments import Names, PathLike, Paths, TableOptions, as_names, as_paths
from fauxward.core.results.pictures import Dropped, Fetched, KnownImages, Picture, Pictures, Searched


class PictureCommands(Base):
    def fetch_images(
        self, dataset: str, *, retry: bool = False, replies: bool = True, limit: int | None = None
    ) -> Fetched:
        """Download the dataset's images, with `retry` those that failed too. Each host learns who is looking."""
        from fauxward.workflows import imaging

        return imaging.fetch(self, dataset, retry=retry, replies=replies, limit=limit)

    def import_images(self, paths: Paths, *, fetch: bool = False, **options: Unpack[TableOptions]) -> KnownImages:
        """Load known old or debunked images, to match all datasets against. `fetch` downloads those on the web."""
        from fauxward.workflows import analysing, imaging, picturing

        result = imaging.import_known(self, as_paths(paths), {**options}, fetch=fetch)
        picturing.update(self)
        analysing.after_shared_edit(self)
        return result

    def drop_images(self, ids: Names = None, *, all: bool = False) -> Dropped:
        """Take images off the known ones. Those that a post shows stay in the workspace."""
        from fauxward.workflows import analysing, imaging

        dropped = imaging.drop_known(self, as_names(ids), everything=all)
        analysing.after_shared_edit(self)
        return {"dropped": dropped}

    def pictures(
        self, dataset: str, *, order: str = "signs", limit: int | None = None, offset: int = 0, analyse: bool = True
    ) -> Pictures:
        """The pictures that a dataset shows. With `analyse`, new images are grouped first."""
        from fauxward.workflows import pictures, picturing

        self.db.require(dataset)
        if analyse:
            picturing.update(self)
        rows = pictures.table(self, dataset, order)
        return {
            "dataset": dataset,
            "order": order,
            "total": rows.height,
            "pictures": rows.slice(offset, limit).to_dicts(),
        }

    def picture(self, id: str) -> Picture:
        """One picture in full, over all datasets."""
        from fauxward.workflows import pictures

        return pictures.picture(self, id)

    def search_image(self, file: PathLike | bytes, *, limit: int = 5) -> Searched:
        """The workspace's pictures that are nearest to an image file, which is neither kept nor sent anywhere."""
        from fauxward.workflows import pictures, picturing

        if self.has_store:
            picturing.update(self)
        return {"pictures": pictures.like(self, file if isinstance(file, bytes) else Path(file).expanduser(), limit)}

    def separate_images(self, id: str, images: Names, *, by: str | None = None) -> Picture:
        """Move wrongly matched images into a new picture, and return that."""
        from fauxward.workflows import picturing

        return self._edited_picture(picturing.separate(self, id, as_names(images), by))

    def merge_pictures(self, id: str, others: Names, *, by: str | None = None) -> Picture:
        """Move all images of the other pictures into this one, to which their ids then lead."""
        from fauxward.workflows import picturing

        return self._edited_picture(picturing.merge(self, id, as_names(others), by))

    def ignore_picture(self, id: str, *, ignored: bool = True) -> Picture:
        """Say that a picture is a logo or the like, and so joins no posts; or that it is not."""
        from fauxward.workflows import picturing

        return self._edited_picture(picturing.ignore(self, id, ignored=ignored))

    def _edited_picture(self, id: str) -> Picture:
        from fauxward.workflows import analysing

        analysing.after_shared_edit(self)
        return self.picture(id)

    def image_file(self, image: str) -> Path:
        """Where the file of an image lies."""
        from fauxward.workflows import imaging

        return imaging.file_of(self, image)
