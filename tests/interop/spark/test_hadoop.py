"""TFRecords through Hadoop's codec classes, as Spark's connectors compress them."""

import random

import pytest
from pyspark.java_gateway import launch_gateway

from tests.support import frame, frames, tfr, write_records

CODECS = {
    "GzipCodec": "gzip",
    "DeflateCodec": "zlib",
    "BZip2Codec": "bzip2",
    "SnappyCodec": "hadoop-snappy",
    "Lz4Codec": "hadoop-lz4",
}
rng = random.Random(0)
PAYLOADS = [rng.randbytes(rng.randrange(3000)) * 4 for _ in range(150)]
PAYLOADS[70:70] = [b"", rng.randbytes(600_000)]  # The large one is a block of several chunks.


@pytest.fixture(scope="module")
def jvm():
    """A JVM on loopback with Spark's jars, and no Spark session."""
    gateway = launch_gateway()
    yield gateway.jvm
    gateway.shutdown()
    gateway.proc.communicate()


def codec_of(jvm, name):
    hadoop = jvm.org.apache.hadoop
    codec = getattr(hadoop.io.compress, name)()
    codec.setConf(hadoop.conf.Configuration())
    return codec


def compress(jvm, name, folder, payloads):
    codec = codec_of(jvm, name)
    path = folder / f"part-r-00000{codec.getDefaultExtension()}"
    stream = codec.createOutputStream(jvm.java.io.FileOutputStream(str(path)))
    for payload in payloads:
        stream.write(frame(payload))
    stream.close()
    return path


@pytest.mark.parametrize("name", CODECS)
def test_we_read_each_codec(jvm, tmp_path, name):
    path = compress(jvm, name, tmp_path, PAYLOADS)
    [file] = tfr("validate", tmp_path, "--json").json["files"]
    assert (file["compression"], file["records"]) == (CODECS[name], len(PAYLOADS))
    assert tfr("convert", path, "-o", "-").raw == frames(PAYLOADS)
    assert tfr("convert", "-o", "-", stdin=path.read_bytes()).raw == frames(PAYLOADS)


@pytest.mark.parametrize("name", CODECS)
def test_an_empty_partition(jvm, tmp_path, name):
    assert tfr("count", compress(jvm, name, tmp_path, [])).out == "0\n"


@pytest.mark.parametrize("name", CODECS)
def test_a_large_last_record_and_a_cut_in_it(jvm, tmp_path, name):
    path = compress(jvm, name, tmp_path, PAYLOADS[:72])
    assert tfr("count", path).out == "72\n"
    path.write_bytes(path.read_bytes()[:-1000])
    [file] = tfr("validate", path, "--json", code=1).json["files"]
    assert {"truncated", "compression"} & {problem["code"] for problem in file["problems"]}


@pytest.mark.parametrize("suffix", [".gz", ".deflate", ".bz2"])
def test_hadoop_reads_what_we_compress(jvm, tmp_path, suffix):
    payloads, path = PAYLOADS * 2, tmp_path / f"out.tfrecord{suffix}"
    tfr("convert", write_records(tmp_path / "in.tfrecord", payloads), "-j", 4, "-o", path)
    hadoop = jvm.org.apache.hadoop
    factory = hadoop.io.compress.CompressionCodecFactory(hadoop.conf.Configuration())
    codec = factory.getCodec(hadoop.fs.Path(str(path)))
    stream = codec.createInputStream(jvm.java.io.FileInputStream(str(path)))
    hadoop.io.IOUtils.copyBytes(stream, jvm.java.io.FileOutputStream(f"{path}.plain"), 4096, True)
    assert (tmp_path / f"{path.name}.plain").read_bytes() == frames(payloads)
