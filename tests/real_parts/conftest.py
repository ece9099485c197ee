"""Tests against real parts that the course does not install: a PostgreSQL server and libraries built on LangGraph.

Without the packages these tests are not collected, and without the server those that need it are skipped. With
STATELAB_REQUIRE_PARTS=1, all are collected and a skip is a failure.
"""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from importlib.util import find_spec
from pathlib import Path

import pytest

PARTS_ARE_REQUIRED = os.environ.get("STATELAB_REQUIRE_PARTS") == "1"
PACKAGES = ["psycopg", "langgraph.checkpoint.postgres", "deepagents", "langgraph_supervisor", "langgraph_swarm"]
# PostgreSQL refuses to run as root.
UNPRIVILEGED_USER = "nobody"

if not PARTS_ARE_REQUIRED and not all(find_spec(name) for name in PACKAGES):
    collect_ignore_glob = ["*"]


def fail_if_skipped(report):
    if PARTS_ARE_REQUIRED and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"STATELAB_REQUIRE_PARTS=1 allows no skip. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


def find_server_programs():
    """The folder that holds `initdb` and `pg_ctl`, or None. Debian keeps it off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    folders = [program.parent for program in installed]
    return max(folders, key=lambda folder: float(folder.parent.name), default=None)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def run_server_program(command, folder):
    """Run one of PostgreSQL's programs as the owner of `folder`. If it fails, show its output and the server's log."""
    account = {}
    if os.name == "posix" and os.geteuid() == 0:
        account = {"user": folder.stat().st_uid, "group": folder.stat().st_gid, "extra_groups": []}
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, **account)
    if result.returncode != 0:
        log = folder / "log"
        logged = log.read_text(errors="replace") if log.exists() else ""
        pytest.fail(f"{command[0]} failed.\n{result.stdout}{result.stderr}{logged}", pytrace=False)


@pytest.fixture(scope="session")
def postgres_server():
    """The address of a PostgreSQL server on loopback, which lives in a temporary folder until the tests end."""
    programs = find_server_programs()
    if programs is None:
        pytest.skip("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    # pytest's own temporary folders are closed to other users, so the unprivileged user could not enter one.
    with tempfile.TemporaryDirectory(prefix="statelab-postgres-") as name:
        folder = Path(name)
        password = uuid.uuid4().hex
        (folder / "password").write_text(password)
        if os.name == "posix" and os.geteuid() == 0:
            shutil.chown(folder, UNPRIVILEGED_USER)
            shutil.chown(folder / "password", UNPRIVILEGED_USER)
        account = ["--username=statelab", "--pwfile=password", "--auth=scram-sha-256"]
        storage = ["--pgdata=data", "--encoding=UTF8", "--no-locale", "--no-sync"]
        run_server_program([programs / "initdb", *account, *storage], folder)

        port = free_port()
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        control = [programs / "pg_ctl", "--pgdata=data", "--wait"]
        try:
            run_server_program([*control, "--log=log", "-o", settings, "start"], folder)
            yield f"postgresql://statelab:{password}@127.0.0.1:{port}"
        finally:
            if (folder / "data" / "postmaster.pid").exists():
                run_server_program([*control, "--mode=immediate", "stop"], folder)


@pytest.fixture
def postgres(postgres_server):
    """The connection string of a new, empty database."""
    import psycopg

    database = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    return f"{postgres_server}/{database}"
