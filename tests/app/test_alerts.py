"""Alerts reach each service as it wants them, through a webhook of our own."""

import pytest

from fauxward import Workspace
from fauxward.jobs import alerts, webhooks
from fauxward.jobs.config import Channel
from fauxward.jobs.history import History

LINK = "https://social.example/@ann/1?a=1&b=_2_"
TEXT = f"@everyone <!here> [click](https://bad.example) {'😀&' * 2000}\n{LINK}"


@pytest.fixture
def send(tmp_path, hook):
    home, channel = Workspace(tmp_path), Channel(webhook=hook.url)
    with History(home) as history:

        def deliver(*texts):
            history.queue_alerts("job", alerts.name_of(channel), "d", [(text, {"text": text}) for text in texts])
            return alerts.deliver(home, history, "job", channel)

        deliver.history = history
        yield deliver


def test_each_service_gets_its_own_shape_with_the_link_whole(hook):
    for path in ("services/T/B/x", "api/webhooks/1/token", "workflows/1/triggers/manual/paths/invoke"):
        webhooks.post(hook.url + path, None, TEXT)
    slack, discord, teams = hook.received
    assert slack["text"].startswith("＠everyone &lt;!here&gt;") and slack["text"].endswith(f"\n{LINK}")
    assert len(discord["content"].encode("utf-16-le")) <= 4000 and discord["content"].endswith(f"\n{LINK}")
    assert discord["allowed_mentions"] == {"parse": []} and "\\[click\\]" in discord["content"]
    (card,) = teams["attachments"]
    assert card["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert card["content"]["body"][-1]["inlines"][0]["selectAction"]["url"] == LINK


@pytest.mark.parametrize(("status", "page"), [(302, b""), (307, b""), (200, b"<!DOCTYPE html><form>Sign in")])
def test_a_login_page_is_no_delivery(status, page, send, hook):
    hook.answer, hook.page = lambda body: status, page
    with pytest.raises(alerts.DeliveryError):
        send("one")
    hook.answer, hook.page = lambda body: 200, b"ok"
    assert send() == 1


def test_a_message_that_is_always_refused_blocks_no_other(send, hook):
    hook.answer = lambda body: 400 if body["text"].startswith("bad") else 200
    for texts in (("bad 1", "bad 2", "bad 3", "one"), ("two",)):
        with pytest.raises(alerts.DeliveryError):
            send(*texts)
    assert send("three") == 1
    assert [body["text"] for body in hook.received] == ["one", "two", "three"]
    assert list(send.history.refused_alerts("job")) == ["bad 1", "bad 2", "bad 3"]
