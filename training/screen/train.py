"""Rebuilds the screen's weights: python -m training.screen.train DATA_FOLDER"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity, huber_loss

from jostle.scorers.vocabulary import FOLDER, framed
from training.screen.corpus import UNSEEN_SOURCES, own_rows, public_rows
from training.screen.export import export
from training.screen.lessons import Lesson, Syllabus
from training.screen.network import HEADS, Network, write_vocabulary
from training.screen.teacher import grade

BATCH_TOKENS = 1_400
BODY_RATE, HEAD_RATE = 1.2e-4, 2e-3
EARLY_WEIGHT, GRADE_WEIGHT = 0.2, 0.15
ANCHOR_WEIGHT, ANCHOR_EVERY = 1.5, 3
FRAMING_SHIFT = -3.0
"""Framing is weaker evidence than harm. Shifted by this, both are judged by one pair of cuts."""


def train(network: Network, epochs: Iterable[list[Lesson]], pace: float, rng: Random) -> None:
    """`pace` scales the learning rates."""
    original = Network()
    body = [weight for weight in network.bert.parameters() if weight.requires_grad]
    heads = list(network.heads.parameters())
    groups = [{"params": body, "lr": BODY_RATE}, {"params": heads, "lr": HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    batches = [batch for lessons in epochs for batch in _batches(lessons, rng)]
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: pace * min((step + 1) / 40, 1 - step / len(batches))
    )
    running = 0.0
    for step, batch in enumerate(batches):
        ids = _padded(batch)
        (*early, late), states = network(ids)
        loss = _loss(late, batch) + EARLY_WEIGHT * sum(_loss(logits, batch) for logits in early)
        running += loss.item()
        if step % ANCHOR_EVERY == 0:
            loss = loss + ANCHOR_WEIGHT * _distance(states, original, ids)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(body, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 100 == 99:
            print(f"step {step + 1} of {len(batches)}: loss {running / 100:.3f}", flush=True)
            running = 0.0


@torch.no_grad()
def align_framing(network: Network) -> None:
    for heads in network.heads:
        heads.value.bias[HEADS.index("framing")] += FRAMING_SHIFT


def _batches(lessons: list[Lesson], rng: Random) -> list[list[Lesson]]:
    """Lessons of like length go together, so that little time is spent on padding."""
    rng.shuffle(lessons)
    batches: list[list[Lesson]] = [[]]
    size = 0
    for lesson in sorted(lessons, key=lambda lesson: (max(map(len, lesson.windows)) + 1) // 8):
        if size >= BATCH_TOKENS or len(batches[-1]) >= 64:
            batches.append([])
            size = 0
        batches[-1].append(lesson)
        size += sum(map(len, lesson.windows))
    rng.shuffle(batches)
    return batches


def _padded(batch: Sequence[Lesson]) -> Tensor:
    rows = [framed(window) for lesson in batch for window in lesson.windows]
    width = max(map(len, rows))
    return torch.tensor([row + [0] * (width - len(row)) for row in rows])


def _loss(logits: Tensor, batch: Sequence[Lesson]) -> Tensor:
    highest = torch.stack(
        [bag.amax(dim=0) for bag in logits.split([len(lesson.windows) for lesson in batch])]
    )
    targets = torch.tensor(
        [[-1.0 if target is None else target for target in lesson.targets] for lesson in batch]
    )
    losses = binary_cross_entropy_with_logits(
        highest, targets.clamp(min=0).float(), reduction="none"
    )
    grades = torch.tensor([torch.nan if lesson.grade is None else lesson.grade for lesson in batch])
    graded = ~grades.isnan()
    imitation = huber_loss(highest[graded, 0], grades[graded], reduction="sum")
    return (losses[targets >= 0].sum() + GRADE_WEIGHT * imitation) / 32


def _distance(states: Tensor, original: Network, ids: Tensor) -> Tensor:
    """How far token states have moved. Fitted policies need them to keep their general meaning."""
    with torch.no_grad():
        before = original(ids)[1]
    return (1 - cosine_similarity(states, before, dim=-1))[ids != 0].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder of the public JSON Lines files")
    parser.add_argument("--out", type=Path, default=FOLDER / "encoder.onnx")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--hold-out", nargs="*", default=[], help="more sources to leave out")
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    rng = Random(args.seed)
    write_vocabulary()
    rows = public_rows(args.data, UNSEEN_SOURCES | set(args.hold_out)) + own_rows()
    seen = [row for row in rows if row.part == "train"]
    grades = grade(seen, Random(args.seed))
    syllabus, network = Syllabus(seen, grades, rng), Network()
    train(network, (syllabus.epoch() for _ in range(args.epochs)), 1.0, rng)
    rng.seed(args.seed + 1)
    train(network, [syllabus.buried_epoch()], 0.4, rng)
    align_framing(network)
    export(network, args.out)


if __name__ == "__main__":
    main()
