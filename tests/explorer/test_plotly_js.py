"""plotly.js is left whole if it is not written as expected. tests/browser/test_plotting.py runs the changed text."""

from rewardlab.explorer import plotly_js


def test_the_installed_release_has_its_modules_put_off():
    library = plotly_js.installed()
    assert b".unstartedModules=[" in plotly_js.with_modules_unstarted(library)
    read_at_once, _ = plotly_js.with_rare_modules_unread(library).split(b"yield*eval(")
    assert len(read_at_once) < len(library) / 3


def test_a_release_that_is_written_differently_is_not_cut():
    library = b"Plotly.register([bar, box])"
    assert plotly_js.with_modules_unstarted(library) == plotly_js.with_rare_modules_unread(library) == library
    library = b"Plotly.register([" + b"start()," * 30 + b"start()])"
    assert plotly_js.with_rare_modules_unread(library) == plotly_js.with_modules_unstarted(library) != library
