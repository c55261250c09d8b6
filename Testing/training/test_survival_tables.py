import openpyxl
import pytest

from bratskit import BratsError
from bratskit.survival.patient import Patient
from training.survival.clinical import read_clinical
from training.survival.column_choices import ColumnChoices, TimeUnit

EXPECTED = [(Patient(61.5, "gtr"), 1303, True), (Patient(48), 200, False)]


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **choices):
        (tmp_path / "c.csv").write_bytes(text.encode(encoding))
        return read_clinical(tmp_path / "c.csv", ColumnChoices(**choices))

    return read_text


def outcomes(table):
    return [(record.patient, record.days, record.died) for record in table.records.values()]


def deaths(table):
    return [record.died for record in table.records.values()]


@pytest.mark.parametrize(
    "text",
    [
        "ID,Age,Survival_days,Status,Resection\nA,61.5,1303,1,GTR\nB,48,200,0,\n",
        "\ufeffOur cohort;;\r\n\r\nPatient ID;AGE (years);OS;Vital status;EOR\r\n"
        " a ;61,5;1 303;Dead;gtr\r\n;;;;\r\nb;48;200;alive;n/a\r\n",
        "id\tage\tdays\tcensored\tresection\nA\t61.50\t1303.0\tFALSE\tGTR\nB\t48\t200\tTRUE\tunknown\nC\t\t5\tTRUE\t\n",
        "Brats20ID,Age,Survival_days,Extent_of_Resection\nA,61.5,1303,GTR\nB,48,ALIVE (200 days later),NA\n",
        "ID,Age,Days,Survival_days,Status,Resection\nA,61.5,3,1303,1,GTR\nB,48,4,200,0,\n",
        "ID,Age,days_to_death,days_to_last_follow_up,vital_status,EOR\nA,61.5,1303,,Dead,GTR\nB,48,--,200,Alive,\n",
        'ID,Age,"Survival\n(days)",Status,EOR,Notes\nA,61.5,1303,1,GTR,"two,\nlines"\nB,48,200,0,,5" scar',
    ],
)
def test_tables_as_people_save_them(read, text):
    table = read(text)
    assert list(table.records) == ["a", "b"]
    assert outcomes(table) == EXPECTED


@pytest.mark.parametrize(
    ("heading", "dead", "alive"),
    [
        ("OS_status", "1", "0"),
        ("OS_STATUS", "1:DECEASED", "0:LIVING"),
        ("Status (1=dead)", "1", "0"),
        ("Status (1=alive)", "0", "1"),
        ("Status (0=dead)", "0", "1"),
        ("Status (1=alive 2=dead)", "2", "1"),
        ("Status (dead=0 alive=1)", "0", "1"),
        ("1-dead 0-alive", "1", "0"),
        ("Censor (1=censored)", "0", "1"),
        ("DeathObserved", "yes", "no"),
        ("Alive at last follow-up", "N", "Y"),
        ("Outcome", "Died", "Alive"),
        ("Zustand", "deceased", "living"),
    ],
)
def test_a_status_that_says_what_it_means_is_read(read, heading, dead, alive):
    table = read(f"ID,Age,Survival_days,{heading},MGMT status\nA,60,400,{dead},1\nB,50,500,{alive},0\n")
    assert deaths(table) == [True, False]
    assert f"{dead.lower()} = died" in table.uses[heading]


@pytest.mark.parametrize("heading", ["Censor", "Outcome", "OS", "Dead or alive", "Survival_Censor"])
def test_a_status_that_is_coded_either_way_is_asked_for(read, heading):
    text = f"ID,Age,Survival_days,{heading}\nA,60,400,1\nB,50,500,0\n"
    with pytest.raises(BratsError, match="which value") as raised:
        read(text)
    assert raised.value.choices[0].setting == "dead_value"
    assert deaths(read(text, dead_value="1")) == [True, False]
    assert deaths(read(text, dead_value="0")) == [False, True]


def test_everyone_has_died_only_where_no_column_could_say_otherwise(read):
    text = "ID,Age,Survival_days,{}\nA,60,400,1\nB,50,500,0\n"
    assert "each time ends in a death" in read(text.format("Sex")).uses["Survival_days"]
    with pytest.raises(BratsError, match="'Verstorben' may be"):
        read(text.format("Verstorben"))
    assert deaths(read(text.format("Verstorben"), all_died=True)) == [True, True]
    assert deaths(read(text.format("Verstorben"), status_column="verstorben", dead_value="1")) == [True, False]


def test_months_are_never_read_as_days(read):
    text = "ID,Age,{}\nA,60,12\nB,50,30.125\n"
    with pytest.raises(BratsError, match="days or months"):
        read(text.format("OS"))
    for table in (
        read(text.format("OS"), time_unit=TimeUnit.MONTHS),
        read(text.format("OS_MONTHS")),
        read(text.format("Survival (mo)")),
        read(text.format("Zeit"), time_column="Zeit", time_unit=TimeUnit.MONTHS),
    ):
        assert table.records["a"].days == 365.25


def test_findings_and_covariates_are_taken_and_every_column_is_accounted_for(read):
    header = "No.,ID,Name,Age,Survival_days,Status,Sex,Grade,KPS,MGMT,IDH1,PFS,Surgery,Site,Cause of death"
    facts = ["M,IV,80,Methylated,WT", "female,III,,negative,R132H", "male,IV,90,indeterminate,NOS/NEC", "F,III,70,,"]
    rows = [f"{i},P{i},N{i},60,400,1,{facts[i % 4]},{i * 7},2020-01-{i + 10},here,c{i % 2}" for i in range(12)]
    text = "\n".join([header, *rows])
    table = read(text)
    assert table.covariates == {"Sex": ["f", "m"], "Grade": ["iii", "iv"], "KPS": []}
    assert table.records["p0"].patient == Patient(
        60, mgmt="methylated", idh="wildtype", covariates={"Sex": "m", "Grade": "iv", "KPS": 80}
    )
    assert table.records["p1"].patient == Patient(
        60, mgmt="unmethylated", idh="mutant", covariates={"Sex": "f", "Grade": "iii"}
    )
    assert list(table.uses) == header.split(",")
    left_out = [column for column, use in table.uses.items() if use.startswith("left out, since")]
    assert left_out == ["No.", "Name", "PFS", "Surgery", "Site", "Cause of death"]
    assert list(read(text, covariates=["kps", "PFS"]).covariates) == ["KPS", "PFS"]
    assert list(read(text, ignore=["Sex"]).covariates) == ["Grade", "KPS"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('ID,Age,Days\nA,60,"1,303"\n', "line 2: '1,303'.*thousands or a decimal"),
        ("ID,Age,Days\nA,60,5\na,61,6\n", "line 3.*also on line 2"),
        ("ID,Age,Days,Status\nA,60,5,2\nB,60,5,1\nC,60,5,0\n", "line 2.*not 1, 0"),
        ("ID,Age,Days,Status\nA,60,5,2\nB,60,5,1\n", "which value"),
        ("ID,Age,Days,Status\nA,60,5,\nB,60,5,1\n", "line 2.*does not say whether"),
        ("ID,Age,Days,Status,Dead\nA,60,5,1,0\n", "several columns that may hold the status"),
        ("ID,Age,OS_days,OS_months\nA,60,500,3\n", "several columns that may hold the time"),
        ("ID,Age at MRI,Age at diagnosis,Days\nA,60,50,5\n", "several columns that may hold the age"),
        ("ID,Age,Days,Status\nA,60,5,dead\nB,60,,alive\n", "no living patient has a time"),
        ("ID,Age,Days\nA,61,5,300\n", "more cells than the header"),
        ("ID,Age,Days\n", "no patients"),
        ("ID,Age,Weight\nA,60,5\n", "Survival_days"),
        ("ID,Age,Days,MGMT\nA,60,5,12%\n", "line 2: '12%'.*methylated"),
        ("ID,Age,Days,KPS\nA,60,5,80\nB,60,5,90\nC,60,5,>70\n", "line 4: '>70'"),
        ("ID,Age,Days\nMüller,60,5\n", "CSV UTF-8"),
        ('ID,Age,Days,Notes\nA,60,5,"open\nB,61,6,\nC,62,7,\n', "line 2: a quote is not closed"),
        ('ID,Age,Days,Notes\nA,60,5,"open\nB,61,6,\nC,62,7,shut"\nD,63,8,\n', "line 2: a quote is not closed"),
        ('ID,Age,Days\nA,60,5\n"B,61,6', "line 3: a quote is not closed"),
    ],
)
def test_a_doubt_that_would_change_the_result_stops_with_its_cause(read, text, cause):
    with pytest.raises(BratsError, match=cause):
        read(text, "cp1252")


def test_a_workbook_reads_as_its_csv(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About", "our cohort"])
    rows = [["Title"], [], ["ID", "Age", "Survival_days", "Dead", "EOR"], [7, 61.5, 1303, True, "GTR"]]
    sheet = workbook.create_sheet("Patients")
    for row in [*rows, ["B", 48, 200.125, False]]:
        sheet.append(row)
    path = tmp_path / "c.xlsx"
    workbook.save(path)
    assert list(read_clinical(path).records) == ["7", "b"]
    assert outcomes(read_clinical(path)) == [EXPECTED[0], (Patient(48), 200.125, False)]

    workbook.copy_worksheet(sheet).delete_rows(5)
    workbook.save(path)
    with pytest.raises(BratsError, match="2 sheets"):
        read_clinical(path)
    assert outcomes(read_clinical(path, ColumnChoices(sheet="Patients Copy"))) == EXPECTED[:1]
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(BratsError, match="not an Excel workbook"):
        read_clinical(path)
