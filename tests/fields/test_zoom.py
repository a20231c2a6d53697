"""Rollouts under one address."""

import numpy as np
import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from tests.rules.examples import MAKERS


@pytest.mark.parametrize("name", MAKERS)
def test_it_is_part_of_the_whole_rollout(name):
    field = MAKERS[name]()
    whole = field.rollout(5)
    address = whole.nodes[len(whole) - 1]["address"][:2]
    part, zoomed = field.rollout(5, under=address), whole.zoom(whole.node(address))
    np.testing.assert_array_equal(part.addresses, zoomed.addresses)
    np.testing.assert_allclose(part.centres, zoomed.centres, atol=1e-9)
    assert (part.radius, part._arrays.focus) == (whole.radius, part.node(address))


def test_level_thirty_costs_only_its_subtree():
    field, address = cg.fields.admissible_cfg(), (0, 2, 1) * 9
    h = field.rollout(30, under=address)
    assert len(h) == 1 + 3 * 27 + 3 + 9 + 27
    np.testing.assert_allclose(h.centres, field.decode(h.addresses), rtol=0, atol=1e-15)


def test_the_root_and_padded_rows_are_addresses():
    field = cg.fields.matched_cfg(0)
    assert len(field.rollout(3, under=())) == 40
    assert len(field.rollout(3, under=field.rollout(3).addresses[2])) == 16
    assert len(field.rollout(2, under=(0, 0))) == 7


@pytest.mark.parametrize(
    ("under", "message"),
    [(2, "an address"), ((0, 3), "from 0 to 2"), ((-1, 0), "an address"), ((0,) * 4, "at least")],
)
def test_bad_addresses(under, message):
    with pytest.raises(InputError, match=message):
        cg.fields.matched_cfg(0).rollout(3, under=under)


def test_an_empty_slot():
    h = cg.Hierarchy.from_parents([-1, 0, 0, 1], [[0], [-1], [1], [-1.5]])
    with pytest.raises(InputError, match="empty on level 2"):
        cg.fit(h, "average").rollout(4, under=(0, 1))
