import os
import subprocess
import sys

SET_UP = """
import sys, time
from rewardlab import progress
from rewardlab.progress import counting, shows_progress
progress.QUIET_SECONDS = 0
progress.REDRAW_SECONDS = 0.01

class Screen:
    text = ""
    def write(self, text): self.text += text
    def flush(self): pass

def wait_for(words):
    deadline = time.monotonic() + 30
    while words not in sys.stderr.text and time.monotonic() < deadline:
        time.sleep(0.01)

sys.stderr = Screen()
"""


def shown(program):
    """What a program writes to stderr. It has its own process, because the tests run with bars turned off."""
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    command = [sys.executable, "-c", f"{SET_UP}\n{program}\nprint(sys.stderr.text, end='')"]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()


def test_one_bar_counts_the_outer_loop_and_is_erased_even_after_an_error():
    text = shown("""
@shows_progress("Inner")
def inner(number):
    for _ in counting(range(2), "steps"):
        if number == 1:
            wait_for("1 of 3 runs")

try:
    with shows_progress("Outer"):
        for number in counting(range(3), "runs"):
            inner(number)
        for number in counting(iter(range(3)), "rounds"):
            if number == 2:
                wait_for("2 rounds")
        raise KeyError
except KeyError:
    pass
""")
    assert "Outer [00:00]" in text
    assert "1 of 3 runs" in text
    assert "Outer: 2 rounds" in text
    assert "Inner" not in text
    assert "steps" not in text
    assert text.rstrip("\r").rsplit("\r", 1)[1].isspace()


def test_a_quick_job_and_a_hidden_one_show_nothing():
    text = shown("""
with shows_progress("Hidden", wanted=False), shows_progress("Inside"):
    time.sleep(0.05)
progress.QUIET_SECONDS = 100
with shows_progress("Quick"):
    assert list(counting("abc", "letters")) == ["a", "b", "c"]
""")
    assert text == ""


def test_in_a_notebook_the_bar_is_one_output_that_an_interrupt_leaves_empty():
    text = shown("""
from types import SimpleNamespace
outputs = []

def display(data, raw, display_id):
    place = len(outputs)
    outputs.append(data)
    def update(data, raw):
        outputs[place] = data
    return SimpleNamespace(update=update)

sys.modules["ipykernel"] = SimpleNamespace()
sys.modules["IPython"] = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None))
sys.modules["IPython.display"] = SimpleNamespace(display=display)
try:
    with shows_progress("Working"):
        print(outputs)
        raise KeyboardInterrupt
except KeyboardInterrupt:
    print(outputs)
""")
    assert text.splitlines() == ["[{'text/plain': 'Working [00:00]'}]", "[{'text/plain': ''}]"]


def test_a_slow_frame_has_its_bar_inside_the_explorer_and_leaves_none():
    text = shown("""
import rewardlab as rl
view = rl.explore(lambda n: ({"data": [], "layout": {}}, str(n)), n=rl.Slider(0, 3)).view
progress._is_in_notebook = lambda: True
view.plot.observe(lambda change: print(repr(change.new)), "progress")
view.widgets["n"].value = 2
""")
    assert "'Drawing the figure [00:00]'\n''\n" in text
