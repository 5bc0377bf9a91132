"""Asks a running viewer what its page would ask. The tests use it too."""

import json
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlencode, urlsplit


class Refused(Exception):
    """With the error that the page would show."""


class ViewerClient:
    def __init__(self, url):
        self.url, parts = url, urlsplit(url)
        self.port, (self.token,) = parts.port, parse_qs(parts.query)["token"]
        self._connection = HTTPConnection(parts.hostname, self.port, timeout=120)

    def close(self):
        self._connection.close()

    def request(self, target, headers=None, method="GET"):
        """The response, with its `body`. No token is added."""
        self._connection.request(method, target, headers=headers or {})
        response = self._connection.getresponse()
        response.body = response.read()
        return response

    def once(self, question, **parameters):
        if "path" in parameters:
            parameters["path"] = json.dumps(parameters["path"])
        query = urlencode({"token": self.token, **parameters}, doseq=True)
        return self.request(f"/api/{question}?{query}")

    def response(self, question, **parameters):
        while (response := self.once(question, **parameters)).status == 202:
            pass
        if response.status != 200:
            raise Refused(json.loads(response.body))
        return response

    def ask(self, question, **parameters):
        return json.loads(self.response(question, **parameters).body)

    def page(self, start=0, count=50, **choice):
        """The rows, and the problems after them if they are the last."""
        rows = []
        while len(rows) < count:
            found = self.ask("rows", start=start + len(rows), count=count - len(rows), **choice)
            rows += found["rows"]
            if found["isLast"]:
                return rows, found["problems"]
        return rows, []

    def record(self, position, **choice):
        row = self.ask("find", position=position, **choice)["row"]
        return self.ask("record", row=row, **choice)

    def finished(self, **choice):
        """The progress of the background pass, once that is done."""
        while not (progress := self.ask("progress", **choice))["isDone"]:
            pass
        return progress
