"""Serves files from an S3 server on loopback, until stdin closes. It runs in tfr's environment.

Usage: serve.py FILE...

One line of JSON gives their URLs, a signed HTTP URL of the first, and the variables to set.
"""

import json
import os
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    server = runpy.run_path(str(Path(__file__).resolve().parents[1] / "s3_server.py"))
    bucket, paths = server["BUCKET"], list(map(Path, sys.argv[1:]))
    with server["s3_server"]() as environment:
        client = server["client"](environment)
        for path in paths:
            with open(path, "rb") as file:
                client.put_object(Bucket=bucket, Key=path.name, Body=file)
        os.sync()
        urls = [f"s3://{bucket}/{path.name}" for path in paths]
        signed = client.generate_presigned_url(
            "get_object", {"Bucket": bucket, "Key": paths[0].name}
        )
        print(json.dumps({"urls": urls, "signed": signed, "environment": environment}), flush=True)
        sys.stdin.read()
