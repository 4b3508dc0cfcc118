"""lakeFS as far as a Delta writer sees it: branches, commits, merges and the S3 gateway."""

import html
import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime

from stand_ins import Answer


@dataclass(frozen=True)
class Blob:
    content: bytes
    time: datetime = field(compare=False, default_factory=lambda: datetime.now(UTC))


@dataclass
class Branch:
    base: dict  # What it shares with main.
    committed: dict
    files: dict


class LakeFs:
    def __init__(self):
        self.branches = {"main": Branch({}, {}, {})}
        self.uploads = {}
        self.lock = threading.Lock()

    def __call__(self, request):
        with self.lock:
            if request.path.startswith("/api/v1/"):
                assert request.headers["authorization"].startswith("Basic ")
                return self.api(request, request.path.split("/")[5:])
            return self.gateway(request, *[*request.path.split("/", 2), ""][2].partition("/")[::2])

    def api(self, request, route):
        body = json.loads(request.body or "{}")
        match request.method, route:
            case "GET", ["branches"]:
                return Answer(
                    body=json.dumps({"results": [{"id": name} for name in self.branches]})
                )
            case "POST", ["branches"]:
                if body["name"] in self.branches:
                    return Answer(409)
                source = self.branches[body["source"]]
                base = source.committed if body["source"] == "main" else source.base
                self.branches[body["name"]] = Branch(base, source.committed, dict(source.committed))
            case "DELETE", ["branches", name]:
                return Answer(204 if self.branches.pop(name, None) else 404)
            case "POST", ["branches", name, "commits"]:
                self.branches[name].committed = dict(self.branches[name].files)
            case "POST", ["refs", source, "merge", target]:
                return self.merge(self.branches[source], self.branches[target], body)
        return Answer(201)

    @staticmethod
    def merge(source, target, options):
        if target.files != target.committed:
            return Answer(400, '{"message": "uncommitted changes (dirty branch)"}')
        merged = dict(target.committed)
        for key in source.base.keys() | source.committed.keys():
            old, new = source.base.get(key), source.committed.get(key)
            if old == new:
                continue
            if merged.get(key) not in (old, new) and options.get("strategy") != "source-wins":
                return Answer(409)
            merged[key] = new
        target.committed = {key: blob for key, blob in merged.items() if blob}
        target.files = dict(target.committed)
        return Answer()

    def gateway(self, request, branch, key):
        query = request.query
        if "list-type" in query:
            return self.listing(query)
        if "delete" in query:
            for whole in re.findall("<Key>(.*?)</Key>", request.body.decode()):
                branch, _, key = html.unescape(whole).partition("/")
                self.branches[branch].files.pop(key, None)
            return Answer(body="<DeleteResult/>")
        files = self.branches[branch].files
        if "uploads" in query:
            self.uploads[name := uuid.uuid4().hex] = {}
            return Answer(body=f"<Result><UploadId>{name}</UploadId></Result>")
        if "partNumber" in query:
            self.uploads[query["uploadId"]][int(query["partNumber"])] = request.body
        elif request.method == "POST":
            files[key] = Blob(
                b"".join(part for _, part in sorted(self.uploads[query["uploadId"]].items()))
            )
            return Answer(body="<CompleteMultipartUploadResult/>")
        elif request.method == "PUT":
            files[key] = Blob(request.body)
        elif request.method == "DELETE":
            files.pop(key, None)
        else:
            return (
                self.download(files[key], request.headers.get("range"))
                if key in files
                else Answer(404)
            )
        return Answer()

    @staticmethod
    def download(blob, wanted):
        headers = {"last-modified": format_datetime(blob.time, usegmt=True)}
        if not wanted:
            return Answer(200, blob.content, headers)
        first, last = map(int, re.findall(r"\d+", wanted))
        part = blob.content[first : last + 1]
        headers["content-range"] = f"bytes {first}-{first + len(part) - 1}/{len(blob.content)}"
        return Answer(206 if part else 416, part, headers)

    def listing(self, query):
        prefix, items = query["prefix"], set()
        branch = prefix.partition("/")[0]
        for key, blob in self.branches[branch].files.items():
            key = f"{branch}/{key}"
            if not key.startswith(prefix) or key <= query.get("start-after", ""):
                continue
            name, slash, _ = key[len(prefix) :].partition("/")
            if slash and "delimiter" in query:
                items.add(
                    f"<CommonPrefixes><Prefix>{html.escape(prefix + name)}/</Prefix></CommonPrefixes>"
                )
            else:
                facts = f"<Size>{len(blob.content)}</Size><LastModified>{blob.time.isoformat()}</LastModified>"
                items.add(f"<Contents><Key>{html.escape(key)}</Key>{facts}</Contents>")
        return Answer(body=f"<ListBucketResult>{''.join(items)}</ListBucketResult>")
