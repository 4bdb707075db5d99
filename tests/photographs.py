"""Seeded images that stand in for photographs, logos and text, and the edits that reposting makes."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

WORDS = (
    "storm city police shark river flood breaking photo today never share truth night street people just saw".split()
)


def _colour(random, low=0, high=256):
    return tuple(random.integers(low, high, 3).tolist())


def _words(random, count):
    return " ".join(random.choice(WORDS, count))


def _clouds(random, size):
    """Noise with detail at every scale, as nature has."""
    total = np.zeros((size[1], size[0], 3))
    for cells in (3, 6, 12, 24, 48, 96):
        grid = random.normal(128, 30, (cells, cells, 1)) + random.normal(0, 60 / cells, (cells, cells, 3))
        layer = Image.fromarray(grid.clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
        total += (np.asarray(layer) - 128.0) / cells**0.3
    return total


def photograph(seed, size=(384, 288)):
    """Shaded shapes in front of a cloudy background."""
    random = np.random.default_rng([seed, 0])
    image = Image.new("RGB", size, _colour(random, 60, 200))
    draw = ImageDraw.Draw(image)
    for reach in np.geomspace(0.4, 0.03, 50) * size[0]:
        centre = random.random(2) * size
        if random.random() < 0.3:
            draw.circle(centre.tolist(), reach / 2, _colour(random, 30, 226))
        else:
            corners = centre + random.uniform(-reach, reach, (random.integers(3, 6), 2))
            draw.polygon(corners.ravel().tolist(), _colour(random, 30, 226))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.8))) + _clouds(random, size)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def logo(seed):
    """A few flat shapes and a name on white."""
    random = np.random.default_rng([seed, 1])
    image = Image.new("RGB", (256, 256), "white")
    draw, colours = ImageDraw.Draw(image), [_colour(random, 0, 180) for _ in range(2)]
    for number in range(5):
        circle = (*random.integers(70, 170, 2).tolist(), int(random.integers(20, 55)))
        sides, turn = random.integers((3, 0), (7, 360)).tolist()
        draw.regular_polygon(circle, sides, turn, colours[number % 2])
    draw.text((128, 228), _words(random, 2).upper(), colours[0], ImageFont.load_default(24), "mm")
    return image


def text_card(seed, background="white"):
    """A screenshot of a post with no picture. Only its words depend on the seed."""
    random = np.random.default_rng([seed, 2])
    image = Image.new("RGB", (480, 270), background)
    draw = ImageDraw.Draw(image)
    draw.circle((44, 44), 24, "steelblue")
    draw.text((80, 30), "Daily News  @dailynews", "black", ImageFont.load_default(20))
    for line in range(4):
        draw.text((20, 90 + 30 * line), _words(random, 7), "black", ImageFont.load_default(20))
    draw.text((20, 232), "Reply      Repost      Like      Share", "grey", ImageFont.load_default(16))
    return image


def cropped(image, seed=0):
    """Between 65% and 90% of each side, from anywhere."""
    random = np.random.default_rng([seed, 3])
    size = random.uniform(0.65, 0.9, 2) * image.size
    corner = random.random(2) * (image.size - size)
    return image.crop((*corner.astype(int), *(corner + size).astype(int)))


def mirrored(image, seed=0):
    return ImageOps.mirror(image)


def recoloured(image, seed=0):
    """Grey, sepia or garish, and lighter or darker."""
    grey = ImageOps.grayscale(image)
    looks = ImageOps.colorize(grey, "#201000", "#fff0d0"), grey.convert("RGB"), ImageEnhance.Color(image).enhance(1.8)
    return ImageEnhance.Brightness(looks[seed % 3]).enhance(np.random.default_rng([seed, 4]).uniform(0.7, 1.25))


def captioned(image, seed=0):
    """A meme's outlined words, a news banner over the foot, or words on a margin above."""
    random = np.random.default_rng([seed, 5])
    (width, height), style = image.size, seed % 3
    font = ImageFont.load_default(max(10, min(width // 12, height // 8)))
    image = ImageOps.expand(image, (0, height // 4, 0, 0), "white") if style == 2 else image.copy()
    draw = ImageDraw.Draw(image)
    if style == 0:
        for y in (0.1, 0.9):
            words = _words(random, 3).upper()
            draw.text((width / 2, y * height), words, "white", font, "mm", stroke_width=2, stroke_fill="black")
    elif style == 1:
        draw.rectangle((0, 0.78 * height, width, height), "darkred")
        draw.text((width / 2, 0.89 * height), _words(random, 3).upper(), "white", font, "mm")
    else:
        draw.text((width / 2, height / 8), _words(random, 4), "black", font, "mm")
    return image


def screenshot(image, seed=0):
    """Inside a post on a light or dark page."""
    random = np.random.default_rng([seed, 6])
    paper, ink = (("white", "black"), ("#15202b", "white"), ("#f0f2f5", "#333333"))[seed % 3]
    inner = ImageOps.contain(image, (int(random.integers(280, 440)), 440))
    top, foot = random.integers((130, 60), (220, 220)).tolist()
    page = Image.new("RGB", (480, top + inner.height + foot), paper)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(18)
    draw.rectangle((0, 0, 480, 28), "#1d6fb8")
    draw.circle((36, 58), 18, _colour(random))
    draw.text((64, 48), f"@{_words(random, 1)}", ink, font)
    for y in range(84, top - 24, 24):
        draw.text((20, y), _words(random, 7), ink, font)
    page.paste(inner, (int(random.integers(16, 465 - inner.width)), top))
    for y in range(top + inner.height + 14, page.height - 24, 36):
        draw.text((20, y), _words(random, 6), "grey", font)
    return page


EDITS = (cropped, mirrored, recoloured, captioned, screenshot)
