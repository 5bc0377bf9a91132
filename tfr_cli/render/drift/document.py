"""The drift report for programs: as JSON, and as JUnit XML."""

from __future__ import annotations

from typing import Any

from tfr_cli.operations.drift import Drift
from tfr_cli.render.drift import words


def drift_document(drift: Drift) -> dict[str, Any]:
    features = {
        name: {
            "distance": feature.distance,
            "drifted": feature.drifted,
            "reason": words.reason(feature),
            "error": round(feature.error, 12),
            "max_drift": feature.limit,
            **({"not_compared": lacking} if (lacking := feature.not_compared) else {}),
        }
        for name, feature in zip(words.names(drift), drift.features, strict=True)
    }
    return {
        "version": 1,
        "ok": not (drift.drifted or drift.no_verdict),
        **({"no_verdict": drift.no_verdict} if drift.no_verdict else {}),
        "records": {"baseline": drift.baseline.records, "new": drift.new.records},
        "features": features,
    }


def drift_junit(drift: Drift) -> bytes:
    """A test case for each feature."""
    from tfr_cli.render.junit import Case, junit

    cases = []
    for name, feature in zip(words.names(drift), drift.features, strict=True):
        reason = words.reason(feature)
        lines = [f"distance {words.distance(feature)}, limit {feature.limit:g}: {reason}"]
        cases.append(Case(name, lines, "drift" if feature.drifted else "", reason))
    return junit("drift", cases)
