"""TFDS folders, written without TFDS. tests/interop/tf has the ones that it writes itself."""

import json

from tests.support import example, write_records


def group(**features):
    return {"featuresDict": {"features": features}}


def sequence(feature, length=-1):
    return {"sequence": {"feature": feature, "length": str(length)}}


def tensor(dtype, *shape, encoding="none"):
    dimensions = {"dimensions": list(map(str, shape))}
    return {"tensor": {"shape": dimensions, "dtype": dtype, "encoding": encoding}}


def label(classes):
    return {"classLabel": {"numClasses": str(classes)}}


TEXT, IMAGE = {"text": {}}, {"image": {}}


def tfds_folder(folder, features, template=None, **splits):
    """Each split is a list of Examples' features, and has one shard."""
    template = template or "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
    listed = []
    for split, rows in splits.items():
        name = template.format(
            DATASET="made", SPLIT=split, FILEFORMAT="tfrecord", SHARD_X_OF_Y="00000-of-00001"
        )
        write_records(folder / name, map(example, rows))
        listed.append({"name": split, "shardLengths": [len(rows)], "filepathTemplate": template})
    (folder / "dataset_info.json").write_text(json.dumps({"name": "made", "splits": listed}))
    (folder / "features.json").write_text(json.dumps(features))
    return folder
