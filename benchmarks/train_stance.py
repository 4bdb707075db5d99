"""Train the stance model that comes with Fauxward, in about ten minutes on two cores.

python benchmarks/train_stance.py [encoder] [context]

It learns from RumourEval 2019's training part and from the COVID rumours. RumourEval's development part sets the
classes' biases, and its test part is left to `first_hour.py`.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers
from corpora import VECTORS, home, with_stances
from safetensors.numpy import load_file, save_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from tokenizers import Tokenizer
from torch import nn

from fauxward.core.classes import STANCES
from fauxward.ml.features import stance
from fauxward.ml.pretrained import ENGLISH
from fauxward.ml.text.encoders import cleaned
from fauxward.ml.text.transformer import Transformer, tokenise

FOLDER = Path(__file__).parents[1] / "ml" / "shipped" / "stance"
RANK, EPOCHS, BATCH, RATE, MOST_TOKENS = 8, 3, 24, 2e-3, 64
KEPT_OF_RUMOUREVAL = np.array([1, 1, 1, 0.45])  # by stance, in each epoch
KEPT_OF_COVID = np.array([0.25, 1, 0.55, 0.12])
SCALE, BIAS_SCALE = 6, 5  # of the unit vectors and of the biases while training, which sets how fast each is learnt


class Tuned(nn.Module):
    """The frozen encoder with a low-rank change beside each linear layer (LoRA, Hu et al. 2021), and a linear head."""

    def __init__(self, centre):
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(ENGLISH.folder, dtype=torch.bfloat16)
        self.encoder.requires_grad_(False).eval()
        layers = self.encoder.encoder.named_modules(prefix="encoder")
        self.layers = {name: layer for name, layer in layers if isinstance(layer, nn.Linear)}
        self.changes = nn.ModuleList(map(self._change, self.layers.values()))
        self.centre, self.head = torch.tensor(centre), nn.Linear(ENGLISH.width, len(STANCES))
        # For the log of a reply's depth, and for a COVID reply, whose labellers drew the lines elsewhere.
        self.biases = nn.Parameter(torch.zeros(2, len(STANCES)))

    @staticmethod
    def _change(layer):
        down, up = nn.Linear(layer.in_features, RANK, bias=False), nn.Linear(RANK, layer.out_features, bias=False)
        nn.init.zeros_(up.weight)
        layer.register_forward_hook(lambda _, inputs, output: output + up(down(inputs[0])))
        return nn.Sequential(down, up)

    def forward(self, ids, depth, is_covid):
        mask = ids != 0
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        mean = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        vectors = nn.functional.dropout(SCALE * nn.functional.normalize(mean - self.centre), 0.1)
        return self.head(vectors) + BIAS_SCALE * torch.stack([depth.log(), is_covid], dim=1) @ self.biases


def examples(threads, y, is_covid):
    tokenizer = Tokenizer.from_file(str(ENGLISH.file("tokenizer.json")))
    tokenizer.no_padding()
    *opening, closing = tokenizer.encode(ENGLISH.prefix).ids
    ids, starts = tokenise(tokenizer, cleaned(threads.comments["text"]))
    texts = (torch.tensor([*opening, *each[:MOST_TOKENS], closing]) for each in np.split(ids, starts[1:-1]))
    rows = zip(texts, y, threads.comments["depth"], strict=True)
    return [(text, label, is_covid, depth) for text, label, depth in rows if label >= 0]


def epoch(everything, random):
    """A draw that evens out the classes, in batches of like lengths."""
    kept = (KEPT_OF_RUMOUREVAL, KEPT_OF_COVID)
    drawn = [each for each in everything if random.random() < kept[each[2]][each[1]]]
    drawn.sort(key=lambda each: len(each[0]) + 4 * random.random())
    return [drawn[start : start + BATCH] for start in random.permutation(range(0, len(drawn), BATCH))]


def train_encoder(rumoureval, y, covid, covid_y):
    torch.manual_seed(0)
    random, everything = np.random.default_rng(0), examples(rumoureval, y, 0) + examples(covid, covid_y, 1)
    sample = cleaned(rumoureval.comments["text"].filter(y >= 0))
    network = Tuned(Transformer(ENGLISH, VECTORS).encode(sample).mean(axis=0, dtype=np.float32))
    steps = [batch for _ in range(EPOCHS) for batch in epoch(everything, random)]
    learnt = [each for each in network.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learnt, RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(steps), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for batch in steps:
        texts, labels, is_covid, depths = zip(*batch, strict=True)
        logits = network(
            nn.utils.rnn.pad_sequence(texts, batch_first=True), torch.tensor(depths), torch.tensor(is_covid)
        )
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, torch.tensor(labels), label_smoothing=0.05).backward()
        nn.utils.clip_grad_norm_(learnt, 1)
        optimiser.step()
        schedule.step()
    changes = {
        f"{name}.{part}": layer.weight.detach().half().numpy()
        for name, change in zip(network.layers, network.changes, strict=True)
        for part, layer in zip(("down", "up"), change, strict=True)
    }
    save_file(changes, FOLDER / "adapter.safetensors")
    head = {"centre": network.centre, "words": SCALE * network.head.weight.T, "words_bias": network.head.bias}
    head["words_depth"] = BIAS_SCALE * network.biases[0]
    save_file({name: value.detach().contiguous().numpy() for name, value in head.items()}, FOLDER / "head.safetensors")


def train_context(rumoureval, y, covid, covid_y):
    """The COVID replies count less, and have columns of their own to take up what is particular to them."""
    x = stance.context(rumoureval, stance.reply_cues(rumoureval))[y >= 0]
    covid_x, covid_y = stance.context(covid, stance.reply_cues(covid))[covid_y >= 0], covid_y[covid_y >= 0]
    both = np.block([[x, 0 * x, np.zeros((len(x), 1))], [covid_x, covid_x, np.ones((len(covid_x), 1))]])
    weights = np.append(np.array([2, 2.5, 2, 1])[y[y >= 0]], 0.3 * np.array([1, 3, 2, 1])[covid_y])
    model = LogisticRegression(C=0.3, max_iter=1000).fit(both, np.append(y[y >= 0], covid_y), weights)
    return {"context": np.ascontiguousarray(model.coef_.T[: x.shape[1]]), "context_bias": model.intercept_}


def best_bias(log_p, y):
    """Each class's in turn, for macro-F1. Neighbouring values are averaged, so that a lucky one does not win."""
    bias, tried = np.zeros(len(STANCES)), np.linspace(-1.5, 1.5, 31)
    for label in [*range(len(STANCES) - 1)] * 2:
        candidates = (np.where(np.arange(len(STANCES)) == label, value, bias) for value in tried)
        scores = [f1_score(y, (log_p + each).argmax(axis=1), average="macro") for each in candidates]
        bias[label] = tried[np.convolve(np.pad(scores, 3, "edge"), np.ones(7), "valid").argmax()]
    return bias


def predicted(head, threads):
    """For every reply, whatever its language."""
    encoder = Transformer(replace(ENGLISH, adapter=str(FOLDER / "adapter.safetensors")), VECTORS)
    of_words = stance.word_logits(head, encoder.encode(cleaned(threads.comments["text"])))
    return stance.combine(head, threads, stance.reply_cues(threads), of_words)


def figures(y, guessed):
    each = f1_score(y, guessed, average=None, labels=range(len(STANCES)))
    return {"replies": len(y), "macro_f1": round(each.mean(), 3), **dict(zip(STANCES, each.round(3), strict=True))}


def main(parts):
    (rumoureval, y), (covid, covid_y) = with_stances("re"), with_stances("covid")
    split = rumoureval.posts["split"].gather(rumoureval.comments["post"]).to_numpy()
    training = rumoureval, np.where(split == "train", y, -1), covid, covid_y
    FOLDER.mkdir(exist_ok=True)
    if "encoder" in parts:
        train_encoder(*training)
    if "context" in parts:
        head = load_file(FOLDER / "head.safetensors") | train_context(*training) | {"bias": np.zeros(len(STANCES))}
        rows = (split == "val") & (y >= 0)
        head["bias"] = best_bias(np.log(predicted(head, rumoureval)[rows]), y[rows])
        save_file(head, FOLDER / "head.safetensors")
        print("development", figures(y[rows], predicted(head, rumoureval)[rows].argmax(axis=1)))


if __name__ == "__main__":
    try:
        main(sys.argv[1:] or ("encoder", "context"))
    finally:
        home.db_stop()
