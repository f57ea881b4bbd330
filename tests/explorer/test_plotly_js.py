"""plotly.js is left whole if it is not written as expected. tests/browser/test_plotting.py runs the changed text."""

from rewardlab.explorer import plotly_js


def test_the_installed_release_has_its_modules_put_off():
    library = plotly_js.installed()
    assert b".unstartedModules=[" in plotly_js.with_modules_unstarted(library)
    read_at_once, _ = plotly_js.with_rare_modules_unread(library).split(b"yield*eval(")
    assert len(read_at_once) < len(library) / 3


def test_an_inner_module_is_found_by_a_function_that_it_defines():
    library = (
        b'var a=lazy((x,y)=>{"use strict";var p={};p.doCalcdata=function(){}});'
        b'var b=lazy((x,y)=>{"use strict";var q={};q.redrawComponents=function(){}});'
        b'var c=lazy(x=>{"use strict";x.cleanData=function(){}});'
        b"Plotly.Plots={resize:r}"
    )
    assert plotly_js.with_internals(library).endswith(b"Plots={internals:{Plots:a(),Axes:b(),helpers:c()},resize:r}")
    without_one = library.replace(b"cleanData", b"tidyData")
    assert plotly_js.with_internals(without_one) == without_one


def test_a_release_that_is_written_differently_is_not_cut():
    library = b"Plotly.register([bar, box])"
    assert plotly_js.with_modules_unstarted(library) == plotly_js.with_rare_modules_unread(library) == library
    library = b"Plotly.register([" + b"start()," * 30 + b"start()])"
    assert plotly_js.with_rare_modules_unread(library) == plotly_js.with_modules_unstarted(library) != library
