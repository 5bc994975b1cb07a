"""Checks that each fact about the released crates' API still holds, in the manner of cargo-semver-checks.

usage: api.py [--record] FACTS RUSTDOC_JSON...

A fact is a line of text that names things by their public paths. So an item may move or be renamed
inside its crate, and the API may grow. The names of parameters and lifetimes are no part of a fact.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# The compiler implements these by itself, and no stable program can name them.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def tagged(value: Json | str) -> tuple[str, Any]:
    """Splits a Rust enum, as serde writes it, into its variant and its content."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


class Crate:
    """One crate's rustdoc JSON, which has neither private nor hidden items."""

    def __init__(self, file: str, api: "Api") -> None:
        self.json: Json = json.loads(Path(file).read_bytes())
        self.api = api
        self.root: Json = self.json["index"][str(self.json["root"])]

    def items(self, ids: list[int | None]) -> list[Json]:
        return [self.json["index"][str(id)] for id in ids if str(id) in self.json["index"]]

    def origin(self, id: int) -> str:
        """Where an item is defined, which is the same in the JSON of every crate."""
        return "::".join(self.json["paths"].get(str(id), {"path": ["<private>"]})["path"])

    def path(self, path: Json) -> str:
        origin = self.origin(path["id"])
        name = self.api.names.get(origin, origin.split("::")[-1])
        if not path["args"]:
            return name
        kind, of = tagged(path["args"])
        if kind == "parenthesized":
            return f"{name}({self.types(of['inputs'])}) -> {self.type(of['output'])}"
        parts = [self.type(part["type"]) for part in of["args"] if "type" in part]
        for part in of["constraints"]:
            parts.append(f"{part['name']} = {self.type(part['binding']['equality']['type'])}")
        return f"{name}<{', '.join(parts)}>" if parts else name

    def bounds(self, bounds: list[Json]) -> str:
        traits = (bound["trait_bound"]["trait"] for bound in bounds if "trait_bound" in bound)
        return " + ".join(sorted(map(self.path, traits)))

    def types(self, types: list[Json]) -> str:
        return ", ".join(map(self.type, types))

    def type(self, type: Json | None) -> str:
        kind, of = tagged(type or {"tuple": []})
        match kind:
            case "primitive" | "generic":
                return str(of)
            case "resolved_path":
                return self.path(of)
            case "tuple":
                return f"({self.types(of)})"
            case "slice":
                return f"[{self.type(of)}]"
            case "array":
                return f"[{self.type(of['type'])}; {of['len']}]"
            case "borrowed_ref":
                lasting = "'static " if of["lifetime"] == "'static" else ""
                return f"&{lasting}{'mut ' if of['is_mutable'] else ''}{self.type(of['type'])}"
            case "impl_trait":
                return f"impl {self.bounds(of)}"
            case "dyn_trait":
                return "dyn " + " + ".join(self.path(part["trait"]) for part in of["traits"])
        # Only an item that is new or has changed has another kind of type.
        return f"<{kind}>"

    def function(self, path: str, of: Json, owner: str) -> Iterator[str]:
        limits = [
            f"{name['name']}: {self.bounds(type['bounds'])}"
            for name in of["generics"]["params"]
            if (type := name["kind"].get("type")) and not type["is_synthetic"]
        ]
        limits += [
            f"{self.type(limit['type'])}: {self.bounds(limit['bounds'])}"
            for predicate in of["generics"]["where_predicates"]
            if (limit := predicate.get("bound_predicate"))
        ]
        inputs = self.types([type for _, type in of["sig"]["inputs"]])
        text = f"{'unsafe ' if of['header']['is_unsafe'] else ''}fn {path}({inputs})"
        text += f" -> {self.type(of['sig']['output'])}" + "".join(f"; {one}" for one in limits)
        yield text.replace("Self", owner)
        if of["header"]["is_const"]:
            yield f"fn {path} is const"

    def fields(self, path: str, item: Json, shape: Json | str) -> Iterator[str]:
        kind, of = tagged(shape)
        ids = of["fields"] if isinstance(of, dict) else of or []
        fields = self.items(ids)
        for field in fields:
            yield f"field {path}.{field['name']}: {self.type(field['inner']['struct_field'])}"
        is_partial = len(fields) < len(ids) or isinstance(of, dict) and of["has_stripped_fields"]
        # A program may build this or match all of it, so a new field would break that program.
        if not is_partial and "non_exhaustive" not in item["attrs"]:
            yield f"{path} is {kind} with only [{', '.join(sorted(f['name'] for f in fields))}]"

    def impls(self, path: str, ids: list[int | None]) -> Iterator[str]:
        for block in (item["inner"]["impl"] for item in self.items(ids)):
            if not block["trait"]:
                for member in self.items(block["items"]):
                    yield from self.facts(f"{path}::{member['name']}", member, path)
            elif not block["blanket_impl"] and not block["is_negative"]:
                trait = self.path(block["trait"])
                if trait not in UNSTABLE_TRAITS:
                    yield f"impl {trait} for {self.type(block['for'])}"

    def facts(self, path: str, item: Json, owner: str = "Self") -> Iterator[str]:
        kind, of = tagged(item["inner"])
        if kind in ("struct", "enum", "trait"):
            parameters = [tagged(parameter["kind"])[0] for parameter in of["generics"]["params"]]
            yield f"{kind} {path}<{', '.join(parameters)}>"
            yield from self.impls(path, of["implementations" if kind == "trait" else "impls"])
        match kind:
            case "function":
                yield from self.function(path, of, owner)
            case "constant" | "assoc_const" | "type_alias":
                yield f"{kind} {path}: {self.type(of['type']).replace('Self', owner)}"
            case "struct":
                yield from self.fields(path, item, of["kind"])
            case "enum":
                variants = self.items(of["variants"])
                for variant in variants:
                    name, inner = f"{path}::{variant['name']}", variant["inner"]["variant"]
                    yield from self.fields(name, variant, inner["kind"])
                    if inner["discriminant"]:
                        yield f"variant {name} = {inner['discriminant']['value']}"
                if "non_exhaustive" not in item["attrs"]:
                    yield f"enum {path} has only {sorted(variant['name'] for variant in variants)}"
            case "trait":
                members = self.items(of["items"])
                for member in members:
                    yield from self.facts(f"{path}::{member['name']}", member)
                needed = [m["name"] for m in members if not tagged(m["inner"])[1].get("has_body")]
                yield f"trait {path}: {self.bounds(of['bounds'])} requires only {sorted(needed)}"
                if of["is_dyn_compatible"]:
                    yield f"trait {path} may be dyn"


class Api:
    """The public items of several crates, which may export each other's."""

    def __init__(self, files: list[str], released: list[str]) -> None:
        crates = [Crate(file, self) for file in files]
        self.defined = {
            crate.origin(item["id"]): (crate, item)
            for crate in crates
            for item in crate.json["index"].values()
            if str(item["id"]) in crate.json["paths"]
        }
        self.exports = [
            export
            for crate in crates
            for export in self.walk(crate.root["name"].removeprefix("edgedag_"), crate, crate.root)
        ]
        # A type that has gained a second name is still called by the one that was released.
        old = {fact.split()[1].split("<")[0] for fact in released}
        self.names: dict[str, str] = {}
        for path, crate, item in sorted(self.exports, key=lambda of: (of[0] not in old, of[0])):
            self.names.setdefault(crate.origin(item["id"]), path)

    def walk(self, path: str, crate: Crate, item: Json) -> Iterator[tuple[str, Crate, Json]]:
        if "module" not in item["inner"]:
            yield path, crate, item
            return
        for member in crate.items(item["inner"]["module"]["items"]):
            use = member["inner"].get("use")
            if not use:
                yield from self.walk(f"{path}::{member['name']}", crate, member)
                continue
            local = [(crate, target) for target in crate.items([use["id"]])]
            if target := local[0] if local else self.defined.get(crate.origin(use["id"])):
                yield from self.walk(path if use["is_glob"] else f"{path}::{use['name']}", *target)

    def facts(self) -> list[str]:
        facts: set[str] = set()
        for path, crate, item in self.exports:
            name = self.names[crate.origin(item["id"])]
            facts.update(crate.facts(path, item) if path == name else [f"use {path} = {name}"])
        return sorted(facts)


def main(arguments: list[str]) -> None:
    if arguments[0] == "--record":
        Path(arguments[1]).write_text("\n".join(Api(arguments[2:], []).facts()) + "\n")
        return
    released = Path(arguments[0]).read_text().splitlines()
    current = set(Api(arguments[1:], released).facts())
    if broken := [fact for fact in released if fact not in current]:
        sys.exit("\n".join(f"no longer true: {fact}" for fact in broken))


if __name__ == "__main__":
    main(sys.argv[1:])
