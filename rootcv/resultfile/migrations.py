"""What files of earlier formats hold, in the terms of today's."""

import json
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from ..classifiers.storage.tags import TAG

# Format 1 has our classes in its skops archives, under the module paths of that time.
_PATHS = {
    "rootcv.bdt.estimator.BDT": "bdt",
    "rootcv.classifiers.svm.SVM": "svm",
    "rootcv.tmva.fisher.Fisher": "fisher",
    "rootcv.classifiers.storage.archive.Native": None,
}


def link_and_norm(norm: float | None) -> dict[str, Any]:
    """Format 1 tells gradient boosting by its lack of a norm."""
    return {"link": "tanh" if norm is None else "clip", "norm": norm or 1.0}


def tagged_archive(archive: bytes) -> bytes:
    """A skops archive of format 1, with a tagged dict for each object of ours."""
    result = BytesIO()
    with ZipFile(BytesIO(archive)) as old, ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=_tagged_node)).encode()
            new.writestr(name, content)
    return result.getvalue()


def _tagged_node(node: dict[str, Any]) -> dict[str, Any]:
    if (path := f"{node.get('__module__')}.{node.get('__class__')}") not in _PATHS:
        return node
    state = node.pop("content")
    added = {TAG: _PATHS[path] or json.loads(state["content"]["library"]["content"])}
    if added[TAG] == "rootcv":
        state = state["content"]["content"]
        added = {TAG: "forest"} | link_and_norm(json.loads(state["content"]["norm"]["content"]))
    text = {"__class__": "str", "__module__": "builtins", "__loader__": "JsonNode"}
    state["content"] |= {key: text | {"content": json.dumps(one)} for key, one in added.items()}
    key_types = state["key_types"]["content"]
    key_types[:] = key_types[:1] * len(state["content"])
    return node | state | {"__id__": node["__id__"]}
