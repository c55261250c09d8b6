"""The Follow-up tab, and telling patients and dates apart."""

import json

import numpy as np
import pytest
import slicer
import vtk

import bratskit
from bratskit import Label, Timeline
from bratskit.spatial.overlap import dice
from bratskit.study.synthetic import synthetic_case
from bratskit.timeline.overview import overview_of
from bratskit.timeline.synthetic import synthetic_course
from BratsSegmenterLib.scene import comparison, exams, geometry, measuring, segments, views
from Testing.slicer_modules.user import choose, click, load_volumes, settle, type_in
from Testing.support.courses import REAL_COURSE, ball, real_course, saved_course, with_balls
from Testing.support.data import REAL_CASE, needs_data
from Testing.support.studies import array, command


@pytest.fixture(scope="module")
def head(case):
    return bratskit.Exam.from_study(case.study, case.truth)


@pytest.fixture
def widget(app):
    widget = app.select("BratsSegmenter")
    show_tab(widget, "followup")
    return widget


def show_tab(widget, name):
    widget.ui.tabs.setCurrentWidget(getattr(widget.ui, f"{name}Tab"))
    settle(widget)


def rows(table):
    cells = [[table.item(row, column).text() for column in range(table.columnCount)] for row in range(table.rowCount)]
    return [tuple(cell.replace("\n", " ") for cell in row) for row in cells]


def verdicts(widget):
    return [row[1] for row in rows(widget.follow_up.ui.examTable)]


def pick_row(widget, row):
    widget.follow_up.ui.examTable.selectRow(row)
    settle(widget)


def add_to_scene(widget, exam, subject):
    case = exams.add_exam(exam, {}, subject)
    widget.logic.select(case)
    settle(widget)
    return case


def shown_in(view_name):
    """The mask that the comparison draws in one view, where the scene has it."""
    view = slicer.mrmlScene.GetSingletonNode(view_name, "vtkMRMLSliceNode")
    drawn = [node for node in comparison.copies() if node.IsA("vtkMRMLSegmentationNode")]
    (node,) = [node for node in drawn if node.GetDisplayNode().IsDisplayableInView(view.GetID())]
    return node


def test_a_course_from_its_folder_to_a_signed_report_a_saved_timeline_and_a_reopened_scene(widget, head, tmp_path):
    course = synthetic_course(head)
    for number, exam in enumerate(reversed(course)):
        bratskit.save_result(exam, tmp_path / "P7" / f"scan{number}")
    ui = widget.follow_up.ui
    click(widget, ui.openPatientButton, pick=tmp_path / "P7")
    expected = overview_of(Timeline(course))
    assert rows(ui.examTable) == [visit.cells for visit in expected.visits]
    assert verdicts(widget)[2:] == ["Baseline", "Partial response, not confirmed", "Progression"]
    assert widget.logic.case.node.GetName() == "P7 scan0, 19 Aug 2024"
    assert (ui.surgeryEdit.text, ui.radiotherapyEdit.text) == ("2024-01-10", "2024-03-20")
    assert "new lesion" in ui.findingsLabel.text
    assert not ui.chartLabel.pixmap.isNull()
    assert rows(ui.lesionTable)[-1][:-1] == ("none",) * 4

    pick_row(widget, 1)
    assert "RANO resect class 3A" in ui.resectionLabel.text
    assert not ui.acceptCavityButton.enabled
    before = array(widget.logic.case.mask())
    assert "Outlined in pink" in click(widget, ui.findCavityButton)
    click(widget, ui.acceptCavityButton)
    assert dice(array(widget.logic.case.mask()) == Label.CAVITY, before == Label.NECROSIS) > 0.9
    assert "proposed as cavity" not in ui.resectionLabel.text
    widget.correct.editor.undo()
    assert np.array_equal(array(widget.logic.case.mask()), before)
    widget.correct.editor.redo()
    settle(widget)

    pick_row(widget, 4)
    show_tab(widget, "export")
    export = widget.export.ui
    click(widget, export.draftButton)
    assert export.impressionEdit.plainText.startswith("Progression")
    export.readerEdit.setText("Dr A. Reader")
    click(widget, export.signButton)
    assert click(widget, export.reportButton, pick=tmp_path / "report.html") == f"Wrote {tmp_path / 'report.html'}."
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Dr A. Reader" in report
    assert "17 Jun 2024 (nadir)" in report

    show_tab(widget, "followup")
    table = rows(ui.examTable)
    click(widget, ui.saveTimelineButton, pick=tmp_path / "saved")
    assert "Dr A. Reader" in (tmp_path / "saved" / "report.html").read_text("utf-8")
    saved = Timeline(map(bratskit.load_result, sorted((tmp_path / "saved").glob("exam-*"))))
    assert [visit.cells for visit in overview_of(saved).visits] == table
    assert saved.resections[1].cavity_ml > 0
    assert "already holds" in click(widget, ui.saveTimelineButton, pick=tmp_path / "saved", fails=True)

    click(widget, ui.compareButton)
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    settle(widget)
    widget.logic.worker.stop()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    widget.refresh()
    assert widget.logic.worker.is_idle
    assert rows(ui.examTable) == table
    assert export.signingLabel.text.startswith("Signed by Dr A. Reader")
    assert widget.logic.case.node.GetDisplayVisibility()

    type_in(widget, ui.radiotherapyEdit, "2024-05-01")
    assert verdicts(widget)[3] == "Baseline"
    assert "changed" in export.signingLabel.text


def test_an_exam_against_itself_has_not_changed_wherever_the_scene_puts_it(widget, exam):
    reviewed = exam.with_choices(targets=[1]).marked_reviewed()
    first = add_to_scene(widget, reviewed, "P1")
    second = add_to_scene(widget, reviewed, "P1")
    assert [case.node.GetName() for case in (first, second)] == ["P1", "P1 (2)"]
    turn = vtk.vtkTransform()
    turn.RotateWXYZ(20, 1, 0.4, 0.2)
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(turn.GetMatrix())
    for node in (second.node, *second.own_nodes()):
        if node.IsA("vtkMRMLTransformableNode"):
            node.SetAndObserveTransformNodeID(transform.GetID())

    ui = widget.follow_up.ui
    choose(widget, ui.addCombo, first.node.GetID())
    assert ui.undatedLabel.visible
    assert not ui.timelinePart.visible
    type_in(widget, ui.dateEdit, "03/04/2024")
    assert "YYYY-MM-DD" in widget.status.messageLabel.text
    type_in(widget, ui.dateEdit, "2024-04-03")
    pick_row(widget, 1)
    type_in(widget, ui.dateEdit, "2024-01-08")
    assert measuring.volume_table(first).GetName() == "P1, 8 Jan 2024 volumes"
    pick_row(widget, 1)
    assert widget.logic.case.node is second.node
    earlier, later = rows(ui.examTable)
    assert later[1:] == ("Stable disease", *earlier[2:4], "+0.0 mL")
    assert "unchanged" in ui.verdictLabel.text

    click(widget, ui.compareButton)
    changes = shown_in("BratsChange")
    counts = {name: segments.segment_voxels(changes, name)[0].sum() for name in ("Grew", "Shrank", "Stayed")}
    assert counts["Grew"] == counts["Shrank"] == 0 < counts["Stayed"]
    aligned = segments.read_mask(shown_in("BratsEarlier"), second.grid)
    assert np.array_equal(array(aligned), array(second.mask()))


def test_the_views_are_aligned_and_linked_and_the_verdict_follows_the_readers_work(app, widget, head, tmp_path):
    motion = np.eye(4)
    motion[:3, 3] = (7, -12, 30)
    pair = [with_balls(head, ball(20)).moved(motion), with_balls(head, ball(21))]
    saved_course(pair, tmp_path, ["2024-01-08", "2024-04-02"])
    ui = widget.follow_up.ui
    widget.logic.open_result(tmp_path / "visit 2")
    widget.logic.worker.wait()
    settle(widget)
    later = widget.logic.case
    click(widget, ui.addFolderButton, pick=tmp_path / "visit 1")
    assert verdicts(widget) == ["Baseline", "Stable disease"]

    click(widget, ui.compareButton)
    logics = [app.mrml.views[name] for name in views.COMPARISON_VIEWS]
    assert [logic.GetSliceNode().GetLayoutLabel() for logic in logics] == ["8 Jan 2024", "2 Apr 2024", "Change"]
    assert all(logic.GetSliceCompositeNode().GetLinkedControl() for logic in logics)
    assert [logic.GetSliceNode().GetSliceOffset() for logic in logics] == pytest.approx([5] * 3, abs=2)
    first, second = (geometry.grid_of(logic.GetBackgroundLayer().GetVolumeNode()) for logic in logics[:2])
    assert first.matches(second)
    grown = segments.segment_voxels(shown_in("BratsChange"), "Grew")[0].sum()
    assert grown == pytest.approx(np.pi / 6 * (21**3 - 20**3), rel=0.2)
    assert not later.node.GetDisplayVisibility()

    show_tab(widget, "measure")
    assert later.node.GetDisplayVisibility()
    assert not comparison.copies()
    geometry.set_points(measuring.diameter_lines(later)[0], np.array([(18, -25, 5), (18, 5, 5)]))
    show_tab(widget, "followup")
    assert verdicts(widget)[1] == "Progression"
    assert "by hand" in rows(ui.lesionTable)[0][1]
    choose(widget, ui.courseBasisCombo, "flair")
    assert verdicts(widget)[1] == "Stable disease"
    type_in(widget, ui.surgeryEdit, "2024-01-10")
    assert verdicts(widget)[1] == "No response category"
    click(widget, ui.removeExamButton)
    assert (rows(ui.examTable)[0][0], ui.timelinePart.visible) == ("8 Jan 2024", False)


def test_another_patient_is_refused_and_leaves_no_trace(widget, head, tmp_path):
    other = synthetic_case(4, 0.75, 11, (-0.4, 0.3, 0))
    stranger = bratskit.Exam.from_study(other.study, other.truth)
    bratskit.save_result(stranger, tmp_path / "stranger")
    in_scene = add_to_scene(widget, stranger, "P2")
    add_to_scene(widget, head, "P1")
    ui = widget.follow_up.ui
    count = slicer.mrmlScene.GetNumberOfNodes()
    assert "same head" in click(widget, ui.addFolderButton, pick=tmp_path / "stranger", fails=True)
    choose(widget, ui.addCombo, in_scene.node.GetID())
    assert "same head" in widget.status.messageLabel.text
    assert (len(widget.logic.follow_up.cases), slicer.mrmlScene.GetNumberOfNodes()) == (1, count)


def test_the_next_study_takes_the_last_ones_numbers_and_lines_away(widget, head, study_folder):
    case = add_to_scene(widget, with_balls(head, ball(20)), "P1")
    drawn = [case.node, *measuring.diameter_lines(case)]
    show_tab(widget, "measure")
    assert len(drawn) == 3
    volumes = load_volumes(study_folder)
    settle(widget)
    assert (widget.logic.case, widget.ui.volumeTable.node, widget.ui.tabs.currentIndex) == (None, None, 0)
    assert not any(node.GetDisplayVisibility() for node in drawn)

    choose(widget, widget.ui.resultSelector, case.node.GetID())
    assert all(node.GetDisplayVisibility() for node in drawn)
    assert widget.ui.volumeTable.node is measuring.volume_table(case)
    for sequence, volume in volumes.items():
        volume.SetName(f"UPENN-GBM-00007_11_{sequence}")
    assert exams.add_exam(head, volumes).node.GetName() == "UPENN-GBM-00007_11"
    click(widget, widget.segment.ui.loadStudyButton, pick=study_folder)
    assert (widget.logic.case, widget.segment.ui.flairSelector.currentText) == (None, "case FLAIR")


@needs_data
def test_a_real_tumors_course_with_known_changes_is_the_same_in_python_the_command_and_the_panel(widget, tmp_path):
    first = bratskit.Exam.from_study(REAL_CASE, bratskit.load_mask(next(REAL_CASE.glob("*seg*"))))
    course = real_course(first)
    dates, scales, _, titles = zip(*REAL_COURSE, strict=True)
    timeline = Timeline(course, dates=dates)
    assert tuple(visit.verdict.title for visit in timeline.visits) == titles
    record = timeline.as_json()["exams"]
    largest = [exam["lesions"][0]["product_mm2"] for exam in record]
    assert np.divide(largest, largest[0]) == pytest.approx(np.square(scales), rel=0.1)
    assert (record[-1]["nadir"], len(record[3]["new_lesions"]), record[4]["new_lesions"]) == (3, 1, [])

    patient = saved_course(course, tmp_path / "patient", dates)
    printed = json.loads(command("timeline", patient, "--json").stdout)["exams"]
    for key in ("category", "reason", "sum_of_products_mm2", "volume_ml", "growth", "new_lesions"):
        assert [exam[key] for exam in printed] == [exam[key] for exam in record]

    ui = widget.follow_up.ui
    click(widget, ui.openPatientButton, pick=patient)
    assert rows(ui.examTable) == [visit.cells for visit in overview_of(timeline).visits]
    assert ui.verdictLabel.text == f"2 Sep 2024: {timeline.latest.verdict}"
