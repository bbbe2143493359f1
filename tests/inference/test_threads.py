"""Sharing model work among threads, and between the steps of a call."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier, Event

import numpy as np
import pytest

from keepwell.domain import ModelError
from keepwell.inference.cache import Description
from keepwell.inference.loaded import RECENT, LoadedModel
from keepwell.inference.threads import Threads

WAIT = 30


class Lengths:
    """A runtime that answers with each text's length, and fails on "bad"."""

    def __init__(self, before=lambda: None):
        self.asked, self._before = [], before

    def run(self, task, inputs):
        self.asked += inputs
        self._before()
        if "bad" in inputs:
            raise ModelError("it failed")
        return np.array([[len(text), 1] for text in inputs], np.float32)


def model_on(backend):
    described = {"identity": "m", "precision": "fp32", "labels": (), "prompts": {}}
    return LoadedModel(Description(**described, width=2, max_tokens=9), backend)


def lengths(vectors):
    return (vectors[:, 0] / vectors[:, 1]).round().tolist()


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("steps", [0, 1, 7])
def test_results_keep_their_order(count, steps):
    assert Threads(count).each([partial(int, n) for n in range(steps)]) == list(range(steps))


def test_two_steps_run_at_once():
    both = Barrier(2, timeout=WAIT)
    assert sorted(Threads(2).each([both.wait, both.wait])) == [0, 1]


def test_a_caller_does_not_wait_for_a_spare_thread_that_is_busy():
    threads, release = Threads(2), Event()
    threads.ahead([partial(release.wait, 2 * WAIT)])
    with ThreadPoolExecutor(1) as caller:
        try:
            assert caller.submit(threads.each, [int, str]).result(WAIT) == [0, ""]
        finally:
            release.set()


def test_models_still_run_once_a_programs_main_thread_has_ended():
    program = (
        "import atexit; from keepwell.inference.threads import Threads; threads = Threads(2);"
        "atexit.register(lambda: threads.ahead([int]) or print(threads.each([int, int])))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[0, 0]\n"


def test_a_recent_text_is_not_run_again_and_an_old_one_is():
    model = model_on(backend := Lengths())
    assert lengths(model.encode_passages(["a", "bb", "a"])) == [1, 2, 1]
    assert lengths(model.encode_passages(["ccc", "bb"])) == [3, 2]
    assert backend.asked == ["a", "bb", "ccc"]
    model.encode_passages([f"text {n}" for n in range(RECENT["passage"])])
    model.encode_passages(["a"])
    assert backend.asked.count("a") == 2


def test_one_callers_bad_text_fails_no_other_caller():
    both, begun = Barrier(2, timeout=WAIT), Event()

    def meet():
        begun.set()
        if len(backend.asked) <= 3:  # the first run of each caller
            both.wait()

    model = model_on(backend := Lengths(meet))
    with ThreadPoolExecutor(1) as pool:
        failing = pool.submit(model.encode_passages, ["good", "bad"])
        begun.wait(WAIT)
        assert lengths(model.encode_passages(["good", "other"])) == [4, 5]
    with pytest.raises(ModelError):
        failing.result()
