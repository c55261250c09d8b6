from dataclasses import replace

import numpy as np
import pytest
import torch

from bratskit import Label
from bratskit.base.choices import Model
from bratskit.segmentation.weights import shipped_weights
from training.cases import find_cases
from training.segmentation.batches import Batches
from training.segmentation.cache import cache_cases
from training.segmentation.chance import Chance
from training.segmentation.click_batches import ClickBatches
from training.segmentation.losses import Loss, LossName
from training.segmentation.recipe import Augmentation, load_recipe
from training.segmentation.tissues import FLAIR, NOT_ENHANCING, T1CE, T2, Tissue
from training.segmentation.volumes import CachedCase

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def volumes(dataset, tmp_path_factory):
    cached = cache_cases(find_cases(dataset), load_recipe("default").network, tmp_path_factory.mktemp("cache"))
    return [case.load() for case in cached]


@pytest.fixture(scope="module")
def recipe_with(small_recipe):
    def make(name, augmentation):
        return replace(load_recipe(str(small_recipe(name))), augmentation=augmentation, batch=24, shift_mm=4)

    return make


@pytest.mark.parametrize("name", ["default", "default2d"])
def test_labels_stay_on_their_images_through_every_spatial_augmentation(volumes, recipe_with, name):
    recipe = recipe_with(name, Augmentation(25, 25, 1.3, mirror=True, warp=1, paste_lesion=1))
    batch = Batches(volumes, recipe, 0, CPU).batch(0)
    t1ce = batch.inputs[:, T1CE]
    assert (t1ce[batch.targets == Tissue.ENHANCING] > 0.5).float().mean() > 0.85
    assert (t1ce[batch.targets == Tissue.NECROSIS] < 0.5).float().mean() > 0.85


def test_a_2d_network_sees_no_slice_twice_and_each_batch_follows_from_its_number(volumes, recipe_with):
    recipe = replace(recipe_with("default2d", Augmentation(25, 25, 1.3)), batch=1, tumor_share=1)
    batches = Batches(volumes, recipe, 0, CPU)
    seen = torch.stack([batches.batch(number).inputs for number in range(70)])
    assert len(seen.flatten(0, 1).unique(dim=0)) == 70 * recipe.slices_per_patch
    assert torch.equal(Batches(volumes, recipe, 0, CPU).batch(45).inputs, seen[45])


def test_small_lesions_enhance_and_count_more(volumes, recipe_with):
    batch = Batches(
        volumes, replace(recipe_with("default", Augmentation(small_lesions=1)), tumor_share=0), 0, CPU
    ).batch(0)
    added = (batch.emphasis > 4) & (batch.targets == Tissue.ENHANCING)
    assert added.sum() > 200
    assert (batch.inputs[:, T1CE][added] > 0.5).float().mean() > 0.85


def test_every_exam_keeps_a_whole_flair_or_t1ce_and_parts_are_asked_for_only_with_a_t1ce(volumes, recipe_with):
    batches = Batches(volumes, recipe_with("default", Augmentation(missing_sequence=1, partial_coverage=1)), 0, CPU)
    samples = [batches.sample(Chance((seed,), CPU)) for seed in range(60)]
    assert {frozenset({FLAIR, T1CE}), frozenset({T1CE}), frozenset({FLAIR})} <= {s.sequences for s in samples}
    for sample in samples:
        tumor = sample.targets > 0
        assert any((sample.images[channel][tumor] != 0).all() for channel in (FLAIR, T1CE))
        assert {channel for channel in range(4) if sample.images[channel].any()} <= sample.sequences
        assert ((sample.targets[tumor] == Tissue.UNSPECIFIED) == (T1CE not in sample.sequences)).all()


def test_an_outline_says_only_that_dark_tumor_does_not_enhance(volumes, recipe_with, tmp_path):
    *images, codes = volumes[0].voxels.float().numpy()
    images[T2] = np.zeros_like(codes)
    case = CachedCase(tmp_path / "outline")
    case.write(np.stack(images), codes > 0, np.where(codes > 1, Label.UNSPECIFIED, 0))
    batch = Batches([case.load()], recipe_with("default", Augmentation()), 0, CPU).batch(0)
    assert batch.targets.unique().tolist() == [Tissue.HEALTHY, Tissue.UNSPECIFIED, NOT_ENHANCING]
    t1ce = batch.inputs[:, T1CE]
    assert t1ce[batch.targets == Tissue.UNSPECIFIED].median() > 2 > 0 > t1ce[batch.targets == NOT_ENHANCING].median()


@pytest.mark.parametrize(
    ("target", "right"), [(Tissue.EDEMA, [2]), (Tissue.UNSPECIFIED, [1, 2, 3]), (NOT_ENHANCING, [1, 2])]
)
def test_the_loss_accepts_each_answer_that_a_target_allows_and_no_other(target, right):
    targets = torch.zeros((1, 16, 16, 16), dtype=torch.uint8)
    targets[:, :8] = target
    for answer in range(4):
        logits = 20 * torch.nn.functional.one_hot(torch.where(targets > 0, answer, 0), 4).movedim(-1, 1)
        loss = Loss(LossName.REGIONS, 1)([logits], targets, torch.ones(targets.shape))
        assert loss < 1e-3 if answer in right else loss > 1


def test_simulated_clicks_lie_on_errors_and_ask_for_the_wanted_class(volumes, recipe_with):
    recipe = replace(recipe_with("clicks", Augmentation()), batch=8)
    batches = ClickBatches(volumes, recipe, 0, CPU, shipped_weights(Model.UNET3D))
    first = batches.batch(0)
    _, mask, clicks = first.inputs.split([4, 3, 4], 1)
    patch, asked, *voxel = (clicks == 1).nonzero(as_tuple=True)
    assert len(patch.unique()) == 8
    assert torch.equal(first.targets[patch, *voxel].long(), asked)
    classes = (mask * torch.arange(1, 4).view(3, 1, 1, 1)).sum(1)
    assert all((classes[patch, *voxel] != asked)[patch == number].any() for number in range(8))
    second = batches.batch(1, torch.nn.functional.one_hot(first.targets.long(), 4).movedim(-1, 1))
    assert torch.equal(second.inputs[:, :4], first.inputs[:, :4])
    assert (second.inputs[:, -4:] >= clicks).all()
