"""`CoreConfig` against the options that it is resolved from."""

from dataclasses import fields

from hypothesis import given

from generators.core.config import CoreConfig
from generators.options import CoreOptions
from tests.support.strategies import draw_core_plan


def test_config_has_a_field_for_every_core_option():
    assert [field.name for field in fields(CoreConfig)] == [field.name for field in fields(CoreOptions)]


@given(draw_core_plan())
def test_config_has_no_none_and_agrees_with_the_resolved_options(plan):
    config = vars(plan.config)
    applicable = {name: value for name, value in vars(plan.options.core).items() if value is not None}
    assert None not in config.values()
    assert applicable.items() <= config.items()
