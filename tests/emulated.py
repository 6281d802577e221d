"""A pytest plugin for scripts/test-on, which installs only some of the development tools."""

import pytest

LEFT_OUT = {"dask", "faiss", "onnx", "pgvector", "psycopg", "sklearn", "torch", "tqdm"}


def _skip_if_left_out(call, report):
    error = call.excinfo and call.excinfo.value
    while error and not isinstance(error, ModuleNotFoundError):
        error = error.__cause__
    if error and error.name in LEFT_OUT:
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {error.name}")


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
