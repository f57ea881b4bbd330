title: From Preferences to Reward
author: The rewardlab authors
copyright: "2026"
only_build_toc_files: true

execute:
  execute_notebooks: inline # {eval} needs the kernel while the page is read
  timeout: 600
  stderr_output: warn

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

html:
  use_multitoc_numbering: false # titles carry their own numbers, so that the notebooks show them too

latex:
  use_jupyterbook_latex: false

sphinx:
  config:
    # Jupyter Book's own list, less sphinx_thebe, whose script throws on every page, and others that it can spare.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - rewardlab.publishing.extension
    include_patterns: ["book/**"] # or Sphinx crawls .venv
    language: en
    default_role: literal # docstrings put code between single backticks
    autodoc_typehints: signature
    html_copy_source: false # readers get plain copies
    autodoc_preserve_defaults: true
    autodoc_inherit_docstrings: false
    napoleon_use_ivar: true # attributes are a list, as parameters are
    napoleon_use_rtype: false
    add_module_names: false
    toc_object_entries: false
    nb_eval_name_regex: ".+"
    nb_execution_show_tb: true
    nb_ipywidgets_js: {} # these would come from a CDN
    nb_merge_streams: true
    myst_heading_anchors: 3
    myst_dmath_allow_digits: false # "$100 or $110" is not mathematics
    mathjax_path: mathjax/tex-chtml.js
    mathjax3_config:
      options:
        enableMenu: false # its other renderers are not in the site
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_favicon: book/_static/triangle.svg
    html_context:
      default_mode: auto # follow the system between light and dark
    html_theme_options:
      navbar_persistent: [] # a second search bar
      home_page_in_toc: true
      search_bar_text: Search the book
      use_download_button: false # the extension makes its own buttons
      use_fullscreen_button: false
      footer_content_items: [copyright.html]
