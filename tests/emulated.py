"""A pytest plugin for scripts/test-on, which installs only some of the development tools."""

import re

import pytest

LEFT_OUT = re.compile(r"No module named '(dask|faiss|onnx|pgvector|psycopg|sklearn|torch|tqdm)\b")


def _skip_if_left_out(call, report):
    """By the message, which also comes from a command or a child process."""
    if call.excinfo and (missing := LEFT_OUT.search(str(call.excinfo.value))):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {missing[1]}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    _skip_if_left_out(call, report)
    return report


def pytest_exception_interact(call, report):
    """For a test file that imports such a tool at its top."""
    _skip_if_left_out(call, report)


def pytest_runtest_setup(item):
    if item.get_closest_marker("native"):
        pytest.skip("means nothing, or takes too long, under emulation")
