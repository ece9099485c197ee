import pytest
from tests.course.rules.trying import SETTINGS, Setting


@pytest.fixture(params=SETTINGS)
def setting(request):
    return Setting(request.param)
