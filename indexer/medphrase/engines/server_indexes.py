"""The aliases on a server, and the indexes behind them.

Each index that medphrase makes is marked in its mapping's `_meta`, and no other is ever written to or deleted.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from medphrase.engines import mappings
from medphrase.engines.base import ESSENTIAL_ROLES, PROJECTION, ROLES, Entry, Layout, Publication, Role
from medphrase.engines.bulk import BulkLoader
from medphrase.engines.client import WHILE_WRITING, Client, Refused
from medphrase.errors import ServerError
from medphrase.files import new_name

_CITATIONS_PER_SHARD = 5_000_000


@dataclass(frozen=True)
class Indexes:
    client: Client
    name: str

    def alias(self, role: Role) -> str:
        return self.name if role == "citations" else f"{self.name}-{role}"

    def publication(self) -> Publication | None:
        marks = [next(iter(self._behind(role).values()), {}) for role in ESSENTIAL_ROLES]
        if not all(marks) or not (recorded := marks[0].get("publication")):
            return None
        if recorded["projection"] > PROJECTION:
            raise ServerError(f"{self.name} on {self.client.url} was made by a newer medphrase. Upgrade medphrase.")
        return msgspec.convert(recorded, Publication)

    def update(self, publication: Publication, entries: Mapping[Role, Iterable[Entry]]) -> None:
        self._fill({role: self.alias(role) for role in entries}, publication, entries, are_aliases=True)

    def rebuild(self, publication: Publication, entries: Mapping[Role, Iterable[Entry]]) -> None:
        old = {role: list(self._behind(role)) for role in ROLES}
        new = {role: f"{self.alias(role)}-{new_name()}" for role in entries}
        self._delete_unused(publication.library)
        try:
            for role, index in new.items():
                self._create(index, role, publication)
            self._fill(new, publication, entries, are_aliases=False)
            self._swap(old, new)
        except BaseException:
            with suppress(ServerError):  # or else the next rebuild does
                self._delete_unused(publication.library)
            raise

    def _behind(self, role: Role) -> dict[str, dict[str, Any]]:
        """The marks of the indexes that a name stands for."""
        marks = self._marks(alias := self.alias(role))
        if any(mark.get("alias") != alias or mark.get("role") != role for mark in marks.values()):
            raise ServerError(
                f"{self.client.url} has an index or alias named {alias} that is not medphrase's {role} index. "
                "Choose another --index-name."
            )
        return marks

    def _marks(self, pattern: str) -> dict[str, dict[str, Any]]:
        try:
            reply = self.client.request("GET", f"/{pattern}/_mapping")
        except Refused as refusal:
            if refusal.kind == "index_not_found_exception":
                return {}
            raise
        return {index: _mark_in(body) for index, body in reply.items()}

    def _mark(self, role: Role, publication: Publication, is_complete: bool) -> dict[str, Any]:
        mark = {"alias": self.alias(role), "role": role, "library": publication.library}
        return {"medphrase": mark | ({"publication": msgspec.to_builtins(publication)} if is_complete else {})}

    def _create(self, index: str, role: Role, publication: Publication) -> None:
        definition = mappings.definition(role)
        shards = publication.layout.shards or publication.citations // _CITATIONS_PER_SHARD + 1
        definition["settings"] |= {
            "number_of_shards": shards if role == "citations" else 1,
            "number_of_replicas": 0,
            "refresh_interval": "-1",
        }
        definition["mappings"]["_meta"] = self._mark(role, publication, is_complete=False)
        try:
            self._write("PUT", f"/{index}", definition)
        except Refused as refusal:
            if refusal.kind != "resource_already_exists_exception":  # the reply to our first try was lost
                raise

    def _fill(
        self,
        indexes: dict[Role, str],
        publication: Publication,
        entries: Mapping[Role, Iterable[Entry]],
        are_aliases: bool,
    ) -> None:
        held = self.publication() if are_aliases else None
        for role, index in indexes.items():
            BulkLoader(self.client, index, are_aliases).load(entries[role])
            self._write("POST", f"/{index}/_refresh")
            found = self._write("POST", f"/{index}/_count", {"query": {"match_all": {}}})["count"]
            if found != (expected := getattr(publication, role)):
                raise ServerError(
                    f"{index} on {self.client.url} holds {found:,} {role}, and the library {expected:,}. "
                    "Run `medphrase publish --rebuild`."
                )
            if held is None or held.layout != publication.layout:  # otherwise settings are the operator's to tune
                settings = _replicas(publication.layout) | ({} if are_aliases else {"refresh_interval": None})
                self._write("PUT", f"/{index}/_settings", {"index": settings})
        self._write("PUT", f"/{indexes['citations']}/_mapping", {"_meta": self._mark("citations", publication, True)})

    def _swap(self, old: dict[Role, list[str]], new: dict[Role, str]) -> None:
        """One atomic step. Aliases that users have added move to the new indexes too."""
        actions = [{"remove_index": {"index": retired}} for indexes in old.values() for retired in indexes]
        for role, index in new.items():
            aliases: dict[str, Any] = {self.alias(role): {}}
            for retired in old[role]:
                aliases |= self._write("GET", f"/{retired}/_alias")[retired]["aliases"]
            actions += [{"add": {"index": index, "alias": alias, **options}} for alias, options in aliases.items()]
        self._write("POST", "/_aliases", {"actions": actions})

    def _delete_unused(self, library: str) -> None:
        """What this library's failed rebuilds left behind."""
        in_use = {index for role in ROLES for index in self._behind(role)}
        for index, mark in self._marks(f"{self.name}-*").items():
            is_ours = mark.get("library") == library and index.rpartition("-")[0] == mark.get("alias")
            if is_ours and mark["role"] in ROLES and mark["alias"] == self.alias(mark["role"]) and index not in in_use:
                self.client.request("DELETE", f"/{index}")

    def _write(self, method: str, target: str, body: Any = None) -> Any:
        return self.client.request(method, target, body, WHILE_WRITING)


def _mark_in(body: Any) -> dict[str, Any]:
    mark = body.get("mappings", {}).get("_meta", {}).get("medphrase") if isinstance(body, dict) else None
    return mark if isinstance(mark, dict) else {}


def _replicas(layout: Layout) -> dict[str, Any]:
    """Unless told, one replica where there is a second node to hold it."""
    if layout.replicas is None:
        return {"auto_expand_replicas": "0-1"}
    return {"auto_expand_replicas": "false", "number_of_replicas": layout.replicas}
