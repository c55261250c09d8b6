"""The report's files, and the commands that write them."""

import json
import re
from dataclasses import replace

import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError, Label
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.report.blocks import Facts, Table, Text
from bratskit.storage.dossier import update_dossier
from Testing.support.reports import html_text, pdf_pages, unspaced, with_balls
from Testing.support.studies import command, refusal

MARKUP = '<script>x</script> #read("report.typ") *a* $b$ {{ 7 }} \\'


def texts_of(block):
    if isinstance(block, Text):
        return block.paragraphs
    return [cell for row in block.rows for cell in row] if isinstance(block, Facts | Table) else []


def test_html_and_pdf_say_all_the_same_and_typed_text_stays_text(exam):
    plan = bratskit.Plan(entry=(50, -20, 60), target=(29, -20, 12))
    exam = exam.with_patient(bratskit.Patient(age=61)).with_work(plan=plan, margin=bratskit.Margin())
    report = exam.with_impression(MARKUP).signed("Δρ Иванова-Müller").report(label=MARKUP)
    document = report.document
    assert [section.heading for section in document.details][-3:] == ["Plan", "Survival", "Methods"]
    page = report.html()
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    sheets = pdf_pages(report.pdf())
    for shown in (unspaced(html_text(page)), unspaced("".join(sheets))):
        for section in (*document.front, *document.details):
            assert all(unspaced(text) in shown for block in section.blocks for text in texts_of(block)), section.heading
    assert all(unspaced(text) in unspaced(sheets[0]) for text in (MARKUP, *report.findings, "Key images"))
    assert all(sheet.endswith(f"{number} / {len(sheets)}") for number, sheet in enumerate(sheets, 1))
    assert all("Δρ Иванова-Müller" in sheet and "not a medical device" in sheet for sheet in sheets)


def test_key_images_shrink_to_stay_on_page_one_and_a_very_long_impression_runs_on(exam, no_atlas):
    exam = with_balls(exam, *((Label.ENHANCING, 8, (-22 * step, 0, 0)) for step in range(3)))
    assert "Each slice without and with" in pdf_pages(exam.report().pdf())[0]
    lines = [f"Line {number}." for number in range(120)]
    assert "Each slice without and with" in pdf_pages(exam.with_impression("\n".join(lines[:12])).report().pdf())[0]
    text = " ".join(pdf_pages(exam.with_impression("\n".join(lines)).report().pdf()))
    assert all(line in text for line in lines)


def test_a_character_that_no_font_has_costs_the_pdf_and_nothing_else(result_folder, no_atlas):
    exam = replace(bratskit.load_result(result_folder), sequences={})
    exam.report().save(result_folder / "report.pdf")
    (warning,) = update_dossier(exam, result_folder, label="\U0010fffd")
    assert warning.startswith("No PDF can be made")
    assert [path.name for path in result_folder.glob("report.*")] == ["report.html"]
    with pytest.raises(BratsError, match="is a folder"):
        exam.report().save(result_folder)


def test_a_pdf_of_the_users_own_is_not_replaced(result_folder, no_atlas):
    (result_folder / "report.pdf").write_text("printed, and signed in ink")
    (warning,) = update_dossier(replace(bratskit.load_result(result_folder), sequences={}), result_folder)
    assert "left as it is" in warning
    assert (result_folder / "report.pdf").read_text() == "printed, and signed in ink"


def test_run_writes_the_report_and_report_signs_it_and_follows_an_edit(study_folder, clean, tmp_path):
    done = command("run", study_folder, "-o", tmp_path, "--age", "63,5", "--device", "cpu")
    assert (done.returncode, done.stderr) == (0, "")
    text = html_text((tmp_path / "report.html").read_text("utf-8"))
    survival = json.loads((tmp_path / "survival.json").read_text())
    assert all(words in text for words in ("63.5 years", f"{survival['probability_long']:.0%}", "unedited"))
    assert f"{clean.summary()['volumes_ml']['whole']:.1f} mL" in text
    assert (tmp_path / "features.csv").is_file()

    command(
        "report", tmp_path, "--impression", "As before.", "--reader", "Dr R", "--signed-on", "2024-03-06", check=True
    )
    assert json.loads((tmp_path / "survival.json").read_text()) == survival
    assert "As before. Signed by Dr R on 6 March 2024." in pdf_pages((tmp_path / "report.pdf").read_bytes())[0]

    write_seg_nrrd(sitk.ChangeLabel(clean.labels, {4: 2}), clean.segments, tmp_path / "segmentation.seg.nrrd")
    assert "pass --impression" in refusal(command("report", tmp_path, "--reader", "Dr R"))
    warnings = command("report", tmp_path, check=True).stderr
    assert all(words in warnings for words in ("no enhancing tumor", "changed since it was signed"))
    text = pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
    assert all(words in text for words in ("edited by hand", "Non-enhancing core", "Not signed"))
    assert not (tmp_path / "survival.json").exists()
