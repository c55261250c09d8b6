import pytest

from Testing.support.template_head import FRONTAL_TUMOR, template_patient


@pytest.fixture(scope="session")
def patient():
    return template_patient((FRONTAL_TUMOR, 12))


@pytest.fixture(scope="session")
def brain_map(patient):
    return patient.mapped()
