import bratskit
from bratskit.base.choices import Estimator
from bratskit.survival.model import shipped_path
from Testing.slicer_modules.test_workflow import screenshot
from Testing.slicer_modules.user import choose, click, settle


def test_mgmt_and_idh_reach_the_estimate_and_make_it_stale(app, volumes):
    segmenter = app.select("BratsSegmenter")
    settle(segmenter)
    click(segmenter, segmenter.segment.ui.applyButton)
    widget = app.select("BratsSurvival")
    ui = widget.ui
    ui.ageSpin.setValue(68)
    choose(widget, ui.resectionCombo, "str")
    choose(widget, ui.mgmtCombo, "methylated")
    choose(widget, ui.idhCombo, "wildtype")
    click(widget, ui.computeButton)
    expected = bratskit.estimate_survival(segmenter.logic.case.mask(), 68, "str", mgmt="methylated", idh="wildtype")
    assert widget.logic.estimate.as_json() == expected
    assert ui.estimateLabel.text.startswith(
        f"<p><b>Chance of living 300 days or more:</b> {expected['probability_long']:.0%}"
    )
    assert "68 years, subtotal resection, MGMT methylated, IDH wildtype" in ui.detailsLabel.text
    assert not ui.staleLabel.visible
    screenshot(widget, "survival-findings")
    choose(widget, ui.mgmtCombo, "unmethylated")
    assert ui.staleLabel.visible

    own_model = str(shipped_path(Estimator.POOLED))
    widget.logic.parameters["estimator"] = own_model
    settle(widget)
    click(widget, ui.computeButton)
    assert widget.logic.parameters["estimator"] == own_model
    assert widget.logic.estimate.patient.mgmt == "unmethylated"
