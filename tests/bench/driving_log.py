"""A car's log, whose frames are large and deep protobuf messages, and a script that prints it.

Usage: driving_log.py write FOLDER FRAMES    makes log.tfrecord and log.pb, its descriptor set
       driving_log.py cat FOLDER             reports as a job of peers.py does
"""

import json
import sys
import time
from base64 import b64encode
from pathlib import Path

import numpy as np
import orjson
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tfrecord.reader import tfrecord_iterator
from tfrecord.writer import TFRecordWriter

Field = descriptor_pb2.FieldDescriptorProto
ENUMS = {
    "Sensor": "FRONT FRONT_LEFT FRONT_RIGHT SIDE_LEFT SIDE_RIGHT",
    "Kind": "UNKNOWN VEHICLE PEDESTRIAN SIGN CYCLIST",
}
# name:type, with * for a repeated field and + for a packed one.
MESSAGES = {
    "Frame": "segment:string micros:int64 pose:Pose cameras:Camera* lidars:Lidar* labels:Label*",
    "Pose": "transform:double* velocity:Vector",
    "Vector": "x:double y:double z:double",
    "Camera": "sensor:Sensor image:bytes pose:Pose shutter:double outlines:Outline*",
    "Outline": "id:string kind:Kind left:float top:float width:float height:float",
    "Lidar": "sensor:Sensor returns:Return*",
    "Return": "shape:int32* ranges:float+ intensities:uint32+",
    "Label": "id:string kind:Kind box:Box motion:Motion points:int32 keypoints:Keypoint*",
    "Box": "center:Vector size:Vector heading:double",
    "Motion": "speed:Vector acceleration:Vector",
    "Keypoint": "joint:int32 place:Vector occluded:bool",
}


def descriptor():
    file = descriptor_pb2.FileDescriptorProto(name="log.proto", package="log", syntax="proto2")
    for name, symbols in ENUMS.items():
        values = [{"name": symbol, "number": n} for n, symbol in enumerate(symbols.split())]
        file.enum_type.add(name=name, value=values)
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, spelled in enumerate(fields.split(), 1):
            key, type_ = spelled.rstrip("*+").split(":")
            label = Field.LABEL_REPEATED if spelled[-1] in "*+" else Field.LABEL_OPTIONAL
            field = message.field.add(name=key, number=number, label=label)
            if type_.islower():
                field.type = Field.Type.Value(f"TYPE_{type_.upper()}")
            else:
                field.type = Field.TYPE_ENUM if type_ in ENUMS else Field.TYPE_MESSAGE
                field.type_name = f".log.{type_}"
            if spelled[-1] == "+":
                field.options.packed = True
    return file


def frame_class():
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("log.Frame"))


def frame(rng, number):
    def reals(names):
        return dict(zip(names, rng.normal(0, 30, len(names)).tolist(), strict=True))

    def pose():
        return {"transform": rng.normal(size=16).tolist(), "velocity": reals("xyz")}

    def identity():
        return {"id": rng.bytes(11).hex(), "kind": int(rng.integers(5))}

    def camera(sensor):
        sides = ("left", "top", "width", "height")
        outlines = [identity() | reals(sides) for _ in range(rng.integers(30))]
        image = b"\xff\xd8\xff\xe0" + rng.bytes(int(rng.integers(30_000, 70_000)))
        taken = {"sensor": sensor, "pose": pose(), "shutter": rng.random() / 100}
        return taken | {"image": image, "outlines": outlines}

    def lidar_return():
        ranges, intensities = rng.random(1600) * 75, rng.integers(0, 4096, 1600)
        return {"shape": [8, 200], "ranges": ranges.tolist(), "intensities": intensities.tolist()}

    def label():
        found = identity() | {"points": int(rng.integers(2000))}
        found["box"] = {"center": reals("xyz"), "size": reals("xyz"), "heading": rng.random()}
        if found["kind"] in (1, 2, 4):
            found["motion"] = {"speed": reals("xyz"), "acceleration": reals("xyz")}
        found["keypoints"] = [
            {"joint": joint, "place": reals("xyz"), "occluded": rng.random() < 0.2}
            for joint in range(14 if found["kind"] == 2 else 0)
        ]
        return found

    return {
        "segment": f"segment-{number // 200}",
        "micros": 1_700_000_000_000_000 + 100_000 * number,
        "pose": pose(),
        "cameras": list(map(camera, range(5))),
        "lidars": [{"sensor": n, "returns": [lidar_return(), lidar_return()]} for n in range(5)],
        "labels": [label() for _ in range(rng.integers(100, 300))],
    }


def write(folder, frames):
    described = descriptor_pb2.FileDescriptorSet(file=[descriptor()])
    (folder / "log.pb").write_bytes(described.SerializeToString())
    rng, kind = np.random.default_rng(0), frame_class()
    with open(folder / "log.tfrecord", "wb") as file:
        for number in range(int(frames)):
            payload = kind(**frame(rng, number)).SerializeToString()
            for part in (len(payload).to_bytes(8, "little"), payload):
                file.write(part + TFRecordWriter.masked_crc(part))


def plain(message):
    """Much quicker than the library's `MessageToDict`. It leaves enums as numbers."""
    row = {}
    for field, value in message.ListFields():
        is_list = hasattr(value, "extend")
        if field.type == Field.TYPE_MESSAGE:
            value = list(map(plain, value)) if is_list else plain(value)
        elif is_list:
            value = value[:]
        elif field.type == Field.TYPE_BYTES:
            value = b64encode(value).decode()
        row[field.name] = value
    return row


def cat(folder):
    """Each frame as a line of JSON, which is thrown away. It verifies no checksum."""
    parse, count, start = frame_class().FromString, 0, time.perf_counter()
    for payload in tfrecord_iterator(str(folder / "log.tfrecord")):
        count += bool(orjson.dumps(plain(parse(bytes(payload)))))
    print(json.dumps({"count": count, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    job, place, *rest = sys.argv[1:]
    {"write": write, "cat": cat}[job](Path(place), *rest)
