"""Batches for the click network: a faulty mask, the wanted one, and a simulated reviewer's clicks on its errors."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from bratskit.inference.torch_runtime import channels_last, load_module
from bratskit.segmentation.architectures import CLASSES, CLICK_REACH_MM
from bratskit.segmentation.click_input import shaded_by
from bratskit.segmentation.weights import Weights
from training.segmentation.batches import Batch, Batches, Sample
from training.segmentation.chance import Chance
from training.segmentation.recipe import Recipe
from training.segmentation.tissues import FLAIR, T1CE, T2, Tissue
from training.segmentation.volumes import Volume

# Each set of patches is clicked on, and mended by the network itself, this many times.
_ROUNDS = 4
# A voxel under a new click counts this much more than a distant one.
_CLICK_EMPHASIS = 20
_SCRIBBLE_POINTS = 6
_STRONGEST_NOISE = 5.0


@dataclass(frozen=True)
class _Review:
    """A batch of patches under review. `mask` and `wanted` hold classes (n, z, y, x); `clicks` has a map for each.

    `probabilities` are those of the tumor's parts (n, 3, z, y, x) that the first mask came from.
    """

    images: Tensor
    mask: Tensor
    probabilities: Tensor
    wanted: Tensor
    clicks: Tensor
    newest_click: Tensor
    rounds: int = 0


class _Fault(NamedTuple):
    """One patch's faulty mask, the probabilities that came with it, and the mask that is wanted."""

    mask: Tensor
    probabilities: Tensor
    wanted: Tensor


class ClickBatches:
    """The faulty masks are a segmenting network's readings, made worse by noise."""

    def __init__(self, volumes: list[Volume], recipe: Recipe, seed: int, device: torch.device, reader: Weights) -> None:
        self._patches = Batches(volumes, recipe, seed, device)
        self._size = recipe.batch
        self._seed = seed
        self._device = device
        self._network = reader.spec.network
        self._reader = load_module(self._network.logits[:1], reader.parameters, device.type, device.type == "cuda")
        self._review: _Review | None = None

    @torch.no_grad()
    def batch(self, number: int, last_logits: Tensor | None = None) -> Batch:
        chance = Chance((self._seed, number), self._device)
        review = self._review
        if review is None or last_logits is None or review.rounds == _ROUNDS:
            review = self._new_review(chance)
        else:
            review = _mended(review, last_logits.argmax(1), chance)
        self._review = review = _clicked(review, chance)
        shaded_mask = shaded_by(_one_hot(review.mask)[:, 1:], review.probabilities)
        inputs = torch.cat([review.images, shaded_mask, review.clicks], 1)
        return Batch(inputs, review.wanted.to(torch.uint8), 1 + _CLICK_EMPHASIS * review.newest_click)

    def _new_review(self, chance: Chance) -> _Review:
        samples = [self._patches.sample(chance) for _ in range(self._size)]
        images = torch.stack([sample.images for sample in samples])
        given = channels_last(images.half() if self._device.type == "cuda" else images)
        (logits,) = self._reader({self._network.images: given}, self._network.logits[:1])
        faults = [_fault(*pair, chance) for pair in zip(samples, logits.float(), strict=True)]
        mask, probabilities, wanted = (torch.stack(field) for field in zip(*faults, strict=True))
        clicks = images.new_zeros((len(images), CLASSES, *images.shape[2:]))
        return _Review(images, mask, probabilities, wanted, clicks, clicks[:, 0])


def _one_hot(classes: Tensor) -> Tensor:
    return (classes[:, None] == torch.arange(CLASSES, device=classes.device).view(-1, 1, 1, 1)).float()


def _fault(sample: Sample, logits: Tensor, chance: Chance) -> _Fault:
    shape = sample.targets.shape

    def reading() -> Tensor:
        strength = chance.between(0, _STRONGEST_NOISE) if chance.happens(0.4) else 0
        noise = chance.smooth_noise(CLASSES, shape, chance.pick((12, 20, 32)))
        # One reader draws a part generously throughout, and another tightly.
        leaning = chance.per_channel(chance.random.normal(0, 0.2, CLASSES))
        return (logits + strength * (noise + leaning)).softmax(0)

    def somewhere(cell: int, threshold: float) -> Tensor:
        return chance.smooth_noise(1, shape, cell)[0] > threshold

    # Where only the outline is known, the segmenting network names the parts.
    wanted = torch.where(sample.targets < CLASSES, sample.targets, logits[1:].max(0).indices + 1)
    chances = reading()
    as_read = mask = chances.max(0).indices
    # At times the reviewer's opinion is not the expert's, so that the network learns to obey a click.
    if chance.happens(0.08):
        wanted = reading().max(0).indices
    if chance.happens(0.06):
        wanted = wanted.masked_fill(somewhere(64, -0.3), Tissue.HEALTHY)
    elif chance.happens(0.04):
        mask = torch.zeros_like(mask)
    elif chance.happens(0.08):
        mask = mask.masked_fill(somewhere(40, 0.2), Tissue.HEALTHY)
    in_brain = sample.images.ne(0).any(0)
    shown = _as_shown(mask, in_brain, sample.sequences)
    # A mask from elsewhere has no probabilities, and one that misses a tumor has none there.
    has_probabilities = T1CE in sample.sequences and torch.equal(mask, as_read) and not chance.happens(0.1)
    probabilities = chances[1:] * in_brain if has_probabilities else _one_hot(shown[None])[0, 1:]
    return _Fault(shown, probabilities, _as_shown(wanted, in_brain, sample.sequences))


def _as_shown(classes: Tensor, in_brain: Tensor, sequences: frozenset[int]) -> Tensor:
    """The classes that bratskit gives for these sequences. A tumor without parts is shown to the network as edema."""
    if T1CE not in sequences:
        classes = classes.masked_fill(classes > 0, Tissue.EDEMA)
    elif not sequences & {FLAIR, T2}:
        classes = classes.masked_fill(classes == Tissue.EDEMA, Tissue.HEALTHY)
    return classes.masked_fill(~in_brain, Tissue.HEALTHY)


def _mended(review: _Review, answer: Tensor, chance: Chance) -> _Review:
    """The network's answer is taken near the click, as bratskit takes only what touches it."""
    reaches_mm = chance.per_channel(chance.random.uniform(15, 50, len(answer)))
    is_near = review.newest_click > (-reaches_mm / CLICK_REACH_MM).exp()
    return replace(review, mask=torch.where(is_near & review.images.ne(0).any(1), answer, review.mask))


def _clicked(review: _Review, chance: Chance) -> _Review:
    """One more click or scribble in each patch, deep in one of its larger errors."""
    count, *shape = review.mask.shape
    missing = _one_hot(review.wanted) * (review.mask != review.wanted)[:, None]
    # Depth is judged at 2 mm, which costs an eighth.
    coarse = functional.avg_pool3d(functional.avg_pool3d(missing, 2), 3, 1, 1)
    depth = (functional.interpolate(coarse, scale_factor=2) * missing).amax(1)
    carelessness = chance.per_channel(chance.random.uniform(0, 1, count) ** 2)
    appeal = depth * (carelessness * chance.smooth_noise(count, shape, 10)).exp()
    best, first = appeal.flatten(1).max(1, keepdim=True)
    classes = review.wanted.flatten(1).gather(1, first)
    points = _positions(first, shape)
    if chance.happens(0.25):
        points = _scribble(points, classes, review, chance)

    z, y, x = (offset + n // 2 for offset, n in zip(chance.offsets(shape), shape, strict=True))
    at_z, at_y, at_x = points[..., None, None, None].unbind(2)
    distances = ((z - at_z) ** 2 + (y - at_y) ** 2 + (x - at_x) ** 2).amin(1).sqrt()
    newest = torch.where(best.view(-1, 1, 1, 1) > 0, (-distances / CLICK_REACH_MM).exp(), 0)
    clicks = review.clicks.maximum(newest[:, None] * _one_hot(classes.view(-1, 1, 1, 1)))
    return replace(review, clicks=clicks, newest_click=newest, rounds=review.rounds + 1)


def _positions(flat: Tensor, shape: list[int]) -> Tensor:
    _, height, width = shape
    return torch.stack([flat // (height * width), flat // width % height, flat % width], -1)


def _scribble(starts: Tensor, classes: Tensor, review: _Review, chance: Chance) -> Tensor:
    """Points (n, k, 3) along a line in one slice from each start (n, 1, 3), as far as the wanted class goes on."""
    count, *shape = review.mask.shape
    directions = chance.random.normal(0, 1.8, (count, 1, 3))
    directions[range(count), 0, chance.random.integers(3, size=count)] = 0
    steps = torch.arange(_SCRIBBLE_POINTS, device=chance.device).view(1, -1, 1)
    points = (starts + steps * chance.tensor(directions)).round().clamp(min=0).minimum(chance.tensor(shape) - 1).long()
    z, y, x = points.unbind(-1)
    on_class = review.wanted[torch.arange(count, device=chance.device)[:, None], z, y, x] == classes
    return torch.where(on_class.cumprod(1)[..., None] > 0, points, starts)
