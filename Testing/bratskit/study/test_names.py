import pytest
from hypothesis import given
from hypothesis import strategies as st

from bratskit.study.names import read_name, sequences_of_names

NAMES = {
    "flair": [
        "x_flair",
        "x-t2f",
        "t2_tirm_tra_dark-fluid",
        "Ax T2 FLAIR +C",
        "sFLAIR",
        "3D_Brain_VIEW_FLAIR",
        "t2_spc_da-fl_sag",
        "FLAIR3D",
        *("FL_to_SRI", "flair_to_t1ce", "AXIAL_FLAIR_7_fla", "T2Flair"),
    ],
    "t1": [
        "x_t1",
        "x-t1n",
        "T1W_SE",
        "Ax T1 FLAIR",
        "t1 nativ",
        "T1 sans gado",
        "T1 ohne KM",
        "Sag MPRAGE pre-Gd",
        "postop_T1",
        "T1 w/o contrast",
        *("3D T1 C-", "T1 C- AX", "AX_T1_pre_gd_8_t1", "sub-01_ses-post_T1w", "T1 W/WO CONTRAST", "t1_mp2rage_UNI"),
        *("t1_tirm_tra_dark-fluid", "Axial Pre T1 Fl", "sub01_t1", "T1 fat sat"),
    ],
    "t1ce": [
        *(
            "x_t1ce",
            "x-t1c",
            "T1Gd",
            "t1_mprage_KM",
            "Ax FSPGR +C",
            "T1 avec injection",
            "T1 con mdc",
            "sub-01_ce-gad_T1w",
        ),
        *("7: t1 axial stealth-post", "T1 C+", "3D T1 pós contraste", "AxT1post", "T1_contrast"),
        *("T1WKS", "AX_T1_POST_GD_FLAIR_13_t1c", "t1_axial_stealth-post_Processed_CaPTk", "RAGE FS+C", "AxT1FSpostGd"),
    ],
    "t2": ["x_t2", "x-t2w", "T2W_TSE", "Ax T2 PROPELLER", "PD+T2 TSE", "eT2W_TSE", "AxT2"],
    None: [
        "x_seg",
        "x-seg",
        "t1_brain_mask",
        "T2* GRE",
        "t2_swi_tra",
        "ep2d_diff_ADC",
        "3-pl T2 loc",
        "T1 post SUB",
        "notes",
        "T12 spine",
        *("fcMRI Field Mapping", "t1_mp2rage_INV2", "t2_ci3d_tra", "Ax GRE T2", "t1_vibe_dixon_tra_F", "test1"),
    ],
}


@pytest.mark.parametrize(
    ("sequence", "name"), [(sequence, name) for sequence, names in NAMES.items() for name in names]
)
def test_names_that_makers_and_data_sets_use(sequence, name):
    assert read_name(name).sequence == read_name(name.upper()).sequence == sequence


@given(
    st.lists(st.sampled_from(["Müller", "T1", "T2", "post", "seg", "CE", "007", "flair"]), max_size=3),
    st.sampled_from("_- ."),
)
def test_a_shared_prefix_never_changes_a_role(prefix, separator):
    names = [separator.join([*prefix, end]) for end in ("flair", "t1", "t1ce", "t2", "seg")]
    assert sequences_of_names(names) == ["flair", "t1", "t1ce", "t2", None]
