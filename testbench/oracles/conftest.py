"""Options of the tests that compare mlasim with other runtimes."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--seeds", type=int, default=8, help="random models of each kind")
    parser.addoption("--mode", default="check", help="the mode that mlasim runs in")
    parser.addoption("--machine", default="small", help="the machine that mlasim runs on")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))
    if "large_seed" in metafunc.fixturenames:
        # These models hold a dozen operators each, so they get one seed in eight.
        metafunc.parametrize("large_seed", range(-(-metafunc.config.getoption("seeds") // 8)))
