"""Commands for images and pictures."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fauxward.cli.frame import By, Dataset, DateOrder, Encoding, Limit, Result, Sheet, command, listed, open_workspace

PictureId = Annotated[str, Argument(metavar="PICTURE", help="A picture's id, such as picture-12.")]


@command("fetched")
def fetch_images(
    dataset: Dataset,
    retry: Annotated[bool, Option("--retry", help="Also ask again for those that failed for good.")] = False,
    replies: Annotated[bool, Option(help="Fetch the images of replies too.")] = True,
    limit: Annotated[int | None, Option(min=1, help="The most to ask for in this run.")] = None,
) -> Result:
    """Download the images that a dataset's posts point to. Each host learns your address and what you look at.

    Run it again to go on after an interruption. Example: fauxward fetch-images --dataset election
    """
    return open_workspace().fetch_images(dataset, retry=retry, replies=replies, limit=limit)


@command()
def import_images(
    paths: Annotated[list[Path], Argument(help="Folders, archives or files of images, or tables that name them.")],
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    sheet: Sheet = None,
    fetch: Annotated[bool, Option("--fetch", help="Download those that a table gives by their address.")] = False,
) -> Result:
    """Load known old or debunked images, against which all datasets are matched."""
    return open_workspace().import_images(paths, encoding=encoding, date_order=date_order, sheet=sheet, fetch=fetch)


@command()
def drop_images(
    ids: Annotated[list[str] | None, Argument(help="The known images' ids, or their beginnings.")] = None,
    all: Annotated[bool, Option("--all", help="Drop every known image.")] = False,
) -> Result:
    """Take images off the known ones."""
    return open_workspace().drop_images(ids, all=all)


@command("pictures")
def pictures(
    dataset: Dataset, order: Annotated[str, Option(help="signs, posts, claims or new.")] = "signs", limit: Limit = None
) -> Result:
    """List a dataset's pictures, first those that are known, old or reused."""
    return open_workspace().pictures(dataset, order=order, limit=listed(limit))


@command("picture")
def picture(id: PictureId) -> Result:
    """Show a picture: its earliest sighting in any dataset, its captions and labels, and who calls it old or edited."""
    return open_workspace().picture(id)


@command("searched")
def search_image(file: Path, limit: Annotated[int, Option(min=1, max=50, help="How many pictures.")] = 5) -> Result:
    """Look for an image file among the workspace's pictures. It is neither kept nor sent anywhere."""
    return open_workspace().search_image(file, limit=limit)


@command("picture")
def separate_images(
    id: PictureId, images: Annotated[list[str], Argument(help="The images' ids, or their beginnings.")], by: By = None
) -> Result:
    """Move wrongly matched images into a new picture."""
    return open_workspace().separate_images(id, images, by=by)


@command("picture")
def merge_pictures(
    id: PictureId, others: Annotated[list[str], Argument(help="The pictures to move into it.")], by: By = None
) -> Result:
    """Make one picture of several."""
    return open_workspace().merge_pictures(id, others, by=by)


@command("picture")
def ignore_picture(
    id: PictureId,
    ignored: Annotated[bool, Option("--ignored/--not-ignored", help="Whether it is to join no posts.")] = True,
) -> Result:
    """Say that a picture is a logo or the like, or that it is not."""
    return open_workspace().ignore_picture(id, ignored=ignored)
