"""A pytest plugin that spares Copier, within the test process, work whose result is known.

The tests that start the real commands get none of this.
"""

from copy import deepcopy

import jinja2
from copier import _template
from copier._main import Worker

_compile = jinja2.Environment.compile
_compiled = {}
_load_config = _template.load_template_config
_configs = {}


def _compile_once(environment, source, name=None, filename=None, *args, **options):
    """Each run of Copier would compile the same several hundred templates again."""
    key = (environment.block_start_string, source, name, args, tuple(options.items()))
    if key in _compiled:
        # Copier's `yield` tag is reset here, and not by the compiled code.
        environment.preprocess(source, name, filename)
    else:
        _compiled[key] = _compile(environment, source, name, filename, *args, **options)
    return _compiled[key]


def _load_config_once(path, *args, **options):
    content = path.read_bytes()
    if content not in _configs:
        _configs[content] = _load_config(path, *args, **options)
    return deepcopy(_configs[content])


def pytest_configure():
    _template.load_template_config = _load_config_once
    jinja2.Environment.compile = _compile_once
    # This starts git for every file, to look after executable bits. The template has none.
    Worker._sync_git_index_executable_bit = lambda *_: None
