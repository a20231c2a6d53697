import pytest

from tests.rules.examples import MAKERS, example


@pytest.fixture(params=MAKERS)
def field(request):
    return example(request.param)
