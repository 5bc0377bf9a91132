"""The plan of a job that writes files."""

from tfr_cli.decoders import TFDS
from tfr_cli.formats import FORMATS
from tfr_cli.options.settings import Settings
from tfr_cli.plan.plan import Needs, Plan, make_plan
from tfr_cli.source.dataset import Dataset


def make_writing_plan(dataset: Dataset, settings: Settings, needs: Needs) -> Plan:
    """As `make_plan`, but records that `-d tfds` nested are flattened if they become payloads."""
    has_own_layout = settings.encoder or settings.output_schema or settings.explode
    is_nested = settings.decoder == TFDS and dataset.inputs and not has_own_layout
    if is_nested and needs.target and FORMATS[needs.target.format].holds_payloads:
        from tfr_cli.plan.flattened import flattened_plan

        return flattened_plan(dataset, settings, needs)
    return make_plan(dataset, settings, needs)
