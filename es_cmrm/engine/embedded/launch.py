"""The embedded node's process: its settings, its JVM options and the user it runs as."""

import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

from es_cmrm.choices import NODE_NAMES
from es_cmrm.engine.embedded import distribution, plugin
from es_cmrm.errors import EngineError, UsageError

DEFAULT_HEAP = "1g"
NOBODY = 65534
CAP_DAC_READ_SEARCH = 2

SETTINGS = {
    "cluster.name": NODE_NAMES[0],
    "node.name": NODE_NAMES[1],
    "discovery.type": "single-node",
    "path.data": "data",
    "path.logs": "logs",
    "network.host": "127.0.0.1",
    # The node takes the first free port and writes it down. 9200 is left to the user's own engine.
    "http.port": "9250-9349",
    "transport.type": "unbound",  # The plugin's, which opens no port.
    "node.portsfile": "true",
    # With no origin allowed, a web page's request is refused; without CORS it would be run unseen.
    "http.cors.enabled": "true",
    "cluster.default_number_of_replicas": "0",
    # The watermarks are shares of the disk, so they would lock a laptop with gigabytes to spare.
    "cluster.routing.allocation.disk.threshold_enabled": "false",
    # A search is shared among the cores, as Elasticsearch does by default.
    "search.concurrent_segment_search.mode": "all",
    "search.concurrent.max_slice_count": str(min(os.cpu_count() or 1, 8)),
    "script.disable_max_compilations_rate": "true",
}

JVM_OPTIONS = (
    # On a small machine the node takes CPU from the encoder. So it has no concurrent collector,
    # and its costly optimising compiler is kept for the code that scores queries.
    "-XX:+UseSerialGC",
    "-XX:+UnlockDiagnosticVMOptions",
    f"-XX:CompilerDirectivesFile={Path(__file__).with_name('jit.json')}",
    "-XX:+UseCompactObjectHeaders",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    # The rest are what OpenSearch's own launcher sets.
    "--enable-native-access=ALL-UNNAMED",
    "-Djava.awt.headless=true",
    "-Djava.io.tmpdir=tmp",
    "-Djava.locale.providers=SPI,CLDR",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    "-Dopensearch.distribution.type=tar",
    "-Dopensearch.bundled_jdk=true",
)

LOGGING = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%p][%c{1}] %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


def launch(folder: Path, options: list[str], log: Path) -> int:
    """Start a node that works in `folder` and outlives this process. Returns its pid.

    `options` are the JVM options that are this home's own.
    """
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    heap, runner = _heap(), _as_nobody() if root else []
    prefix = distribution.installed()
    program = distribution.opensearch_home(prefix)
    _furnish(folder, owner=NOBODY if root else None)
    # Java is run directly: OpenSearch's script needs bash, and starts four more JVMs first.
    command = [
        *runner,
        str(distribution.jdk_tool(prefix, "java")),
        *options,
        f"-Xms{heap}",
        f"-Xmx{heap}",
        *JVM_OPTIONS,
        f"-javaagent:{program / 'agent' / 'opensearch-agent.jar'}",
        f"-Dopensearch.path.home={plugin.installed(prefix)}",
        f"-Dopensearch.path.conf={folder / 'config'}",
        f"--class-path={program / 'lib' / '*'}",
        "org.opensearch.bootstrap.OpenSearch",
        *(f"-E{name}={value}" for name, value in SETTINGS.items()),
    ]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=distribution.environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    threading.Thread(target=process.wait, daemon=True).start()  # Leave no zombie behind.
    return process.pid


def _heap() -> str:
    heap = os.environ.get("ES_CMRM_NODE_HEAP") or DEFAULT_HEAP
    if not re.fullmatch(r"\d+[mMgG]", heap):
        raise UsageError(f"ES_CMRM_NODE_HEAP is {heap!r}. Give a size such as 512m or 4g.")
    return heap


def _furnish(folder: Path, owner: int | None) -> None:
    """Make the node's own folder. Once it is handed to its owner, root never writes in it."""
    if owner is not None and folder.exists() and (holder := folder.stat().st_uid):
        if holder == owner:
            return
        raise EngineError(f"{folder} is another user's. Run as them, or set ES_CMRM_HOME.")
    folder.mkdir(mode=0o700, exist_ok=True)
    for name in ("config", "data", "logs", "tmp"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "config" / "log4j2.properties").write_text(LOGGING)
    if owner is not None:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, owner, owner, follow_symlinks=False)


def _as_nobody() -> list[str]:
    """The command that runs a program as `nobody`, still able to pass through root's folders."""
    if not (setpriv := shutil.which("setpriv")):
        raise EngineError(
            "OpenSearch does not run as root, and setpriv is not here to change its user. "
            "Install util-linux, run as an ordinary user, or name an engine with --url."
        )
    held = int(re.findall(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[0], 16)
    # Containers usually withhold the narrower of the two capabilities.
    capability = "dac_read_search" if held >> CAP_DAC_READ_SEARCH & 1 else "dac_override"
    return [
        setpriv,
        f"--reuid={NOBODY}",
        f"--regid={NOBODY}",
        "--clear-groups",
        "--no-new-privs",
        f"--inh-caps=-all,+{capability}",
        f"--ambient-caps=-all,+{capability}",
        # Otherwise access(2), by which Java looks for files, ignores the capability.
        "--securebits=+no_setuid_fixup",
    ]
