"""The topologies' jars, packed from the files that Maven serves."""

import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..cluster import JARS
from ..common import ROOT, run

POM = Path(__file__).with_name("pom.xml")
FETCHED = ROOT / "target/foreign-jars"
BROKER = FETCHED / "broker"

# What goes into each jar: folders, and other jars.
CONTENTS = {
    "starter": [JARS / "testbed/target/storm-starter/files"],
    "flux": [FETCHED / "flux-core.jar"],
    "kafka": [
        FETCHED / "flux-core.jar",
        FETCHED / "storm-kafka-client.jar",
        BROKER / "kafka-clients.jar",
    ],
}


def fetch() -> None:
    """Gets Flux and Kafka, unless they are here. The sandbox has no network, so this comes first."""
    used = FETCHED / POM.name
    if not used.exists() or used.read_text() != POM.read_text():
        shutil.rmtree(FETCHED, ignore_errors=True)
        run("mvn", "-B", "-q", "-f", POM, "package")
        shutil.copy(POM, used)


def files_in(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        for file in filter(Path.is_file, source.rglob("*")):
            yield str(file.relative_to(source)), file.read_bytes()
    else:
        with zipfile.ZipFile(source) as jar:
            yield from ((name, jar.read(name)) for name in jar.namelist() if name[-1] != "/")


def packed(name: str, folder: Path) -> Path:
    path = folder / f"{name}.jar"
    if not path.exists():
        files = dict(file for source in CONTENTS[name] for file in files_in(source))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as jar:
            for inner, content in files.items():
                jar.writestr(inner, content)
    return path
