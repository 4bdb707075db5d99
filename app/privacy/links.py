"""What may be kept of a link in a pseudonymised export: only what is known to name no account."""

import re
from collections.abc import Callable, Collection
from urllib.parse import unquote

# Newsrooms, fact-checkers and institutions, whose addresses name articles. The setting `public_sites` adds to them.
PUBLISHERS = frozenset(
    """abc.net.au abcnews.go.com afp.com africacheck.org aljazeera.com altnews.in aosfatos.org apnews.com bbc.co.uk
    bbc.com bloomberg.com boomlive.in breitbart.com businessinsider.com cbc.ca cbsnews.com channel4.com
    checkyourfact.com chequeado.com cnbc.com cnn.com correctiv.org ctvnews.ca dailymail.co.uk dpa-factchecking.com
    dw.com economist.com elpais.com euronews.com europa.eu euvsdisinfo.eu factcheck.org faz.net foxnews.com
    france24.com francetvinfo.fr ft.com fullfact.org globalnews.ca gov.uk haaretz.com huffingtonpost.com huffpost.com
    independent.co.uk infowars.com itv.com latimes.com leadstories.com lefigaro.fr lemonde.fr leparisien.fr
    liberation.fr maldita.es mimikama.org mirror.co.uk nature.com nbcnews.com newsweek.com newtral.es nhs.uk npr.org
    nypost.com nytimes.com piyao.org.cn politico.com politico.eu politifact.com poynter.org reuters.com rt.com
    sky.com smh.com.au snopes.com spiegel.de sputniknews.com sueddeutsche.de tagesschau.de telegraph.co.uk
    theglobeandmail.com theguardian.com thehindu.com thestar.com thetimes.co.uk time.com un.org usatoday.com
    washingtonpost.com who.int wikipedia.org wsj.com xinhuanet.com zeit.de""".split()
)
# Sites of many accounts, and those that lead anywhere. Their own name is all that can stay.
PLATFORMS = frozenset(
    """archive.is archive.org archive.ph archive.today bit.ly bitchute.com blogspot.com bsky.app bsky.social
    discord.com discord.gg facebook.com fb.me fb.watch flickr.com gab.com github.com github.io gofundme.com goo.gl
    google.com imgur.com instagram.com linkedin.com linktr.ee mastodon.social medium.com odysee.com ow.ly patreon.com
    pinterest.com reddit.com rumble.com soundcloud.com substack.com t.cn t.co t.me threads.com threads.net tiktok.com
    tinyurl.com truthsocial.com tumblr.com twitch.tv twitter.com vimeo.com vine.co vk.com weibo.cn weibo.com
    whatsapp.com wordpress.com x.com youtu.be youtube.com""".split()
)
# Addresses of one post, video or image, with a form that leaves out whose it is.
ANONYMOUS = {
    r"(?:twitter|x)\.com/(?:i/web|\w+)/status(?:es)?/(\d+)": "https://x.com/i/status/{}",
    r"youtube\.com/(?:watch\?(?:[^#]*&)?v=|shorts/)([\w-]{11})": "https://www.youtube.com/watch?v={}",
    r"youtu\.be/([\w-]{11})": "https://www.youtube.com/watch?v={}",
    r"reddit\.com/(?:\w+/[\w-]+/)?comments/(\w+)/[^/]*/(\w+)": "https://www.reddit.com/comments/{}/_/{}",
    r"reddit\.com/(?:\w+/[\w-]+/)?comments/(\w+)": "https://www.reddit.com/comments/{}",
    r"pbs\.twimg\.com/media/([\w-]+\.\w+)": "https://pbs.twimg.com/media/{}",
    r"i\.redd\.it/(\w+\.\w+)": "https://i.redd.it/{}",
    r"i\.ytimg\.com/vi/([\w-]{11}/\w+\.\w+)": "https://i.ytimg.com/vi/{}",
}
PARTS = re.compile(r"(?P<scheme>\w+://)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<rest>.*)", re.DOTALL)
SECTION = re.compile(r"(?:(?:www\d?|m|mobile|amp|edition|news|factcheck|factuel|[a-z]{2})\.)*")  # no person's subdomain
PERSONAL = re.compile(
    r"[@~=]|:/|\b(?:profiles?|authors?|users?|u|by|people|person|contributors?|staff|members?|blogs?)[/:]"
)


def hide(link: str, publishers: Collection[str], is_account: Callable[[str], bool], code: Callable[[str], str]) -> str:
    """What is left out becomes a `code`, so that equal links stay equal and others stay apart."""
    parts = PARTS.fullmatch(link)
    assert parts
    host = parts["host"].lower()
    address = re.sub(r"^(?:www|m|mobile|old|np)\.", "", host) + parts["path"] + parts["rest"]
    for pattern, anonymous in ANONYMOUS.items():
        if found := re.match(pattern, address):
            return anonymous.format(*found.groups())
    labels, mark = host.split("."), f"[link-{code(link.removeprefix(parts['scheme'] or ''))}]"
    domains = [".".join(labels[start:]) for start in range(max(0, len(labels) - 4), len(labels) - 1)]
    publisher = next((each for each in domains if each in publishers), domains[-1] if host.endswith(".gov") else None)
    if publisher and SECTION.fullmatch(host.removesuffix(publisher)):
        path = unquote(parts["path"]).lower()
        if not PERSONAL.search(path) and not any(map(is_account, path.split("/"))):
            return link.removesuffix(parts["rest"]) + (f"?{mark}" if parts["rest"] else "")
    site = publisher or next((each for each in domains if each in PLATFORMS), None)
    if site and host in (site, f"www.{site}") and not (parts["path"].strip("/") or parts["rest"]):
        return link
    return f"{site}/{mark}" if site else mark
