"""`-d tfds` into a plain file of payloads, which are Examples in TFDS's layout again."""

from __future__ import annotations

from tfr_cli.formats.tfds.description import Description
from tfr_cli.formats.tfds.folder import FEATURES
from tfr_cli.options.settings import Settings
from tfr_cli.plan.output_features import NoRecords, OutputFeatures
from tfr_cli.plan.plan import Needs, Plan, as_values, make_plan
from tfr_cli.plan.shaper import ShaperWithWriter
from tfr_cli.source.dataset import Dataset
from tfr_cli.storage.paths import folder_of


def flattened_plan(dataset: Dataset, settings: Settings, needs: Needs) -> Plan:
    assert needs.target
    features = OutputFeatures(dataset, settings)
    if not features.source:
        beside = Description.read(folder_of(dataset.inputs[0].path) + FEATURES, features.limits)
        features.source = beside
    if not features.source or features.source.features(features.limits).flat:
        return make_plan(dataset, settings, needs)
    plan = make_plan(dataset, settings, needs._replace(target=as_values(settings).target))
    try:
        # No features.json will say that a new float is stored as its bytes.
        description = features.description(None, "float32")
    except NoRecords:
        description = features.source
    shaper = ShaperWithWriter(plan.shaper, features.flattening(needs.target, description))
    shaper.target = needs.target
    return plan._replace(shaper=shaper)
