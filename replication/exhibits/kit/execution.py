"""Executes a notebook with papermill, on an in-process engine that avoids a kernel's start-up and messaging cost."""

import tempfile
from functools import cache
from typing import Any, override

import papermill
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat import NotebookNode
from nbformat.v4 import new_output
from papermill.engines import Engine, NotebookExecutionManager, papermill_engines
from traitlets.config import Config

_ENGINE_NAME = "in_process"


class _BatchShell(InteractiveShell):
    @override
    def enable_gui(self, gui: Any = None) -> None:
        """Do nothing: inline figures need no event loop."""

    @override
    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: `execute_notebook` raises the cell's exception."""


@cache
def _create_shell() -> InteractiveShell:
    config = Config({"HistoryManager": {"enabled": False}})
    with tempfile.TemporaryDirectory() as profile_directory:  # keeps the user's IPython profile out of the build
        shell = _BatchShell.instance(config=config, ipython_dir=profile_directory)
    shell.enable_matplotlib("inline")
    return shell


class _InProcessEngine(Engine):
    @classmethod
    def execute_managed_notebook(cls, nb_man: NotebookExecutionManager, kernel_name: str, **kwargs: Any) -> None:
        """Run the code cells in a new namespace, and store their outputs."""
        shell = _create_shell()
        shell.init_create_namespaces()
        shell.init_user_ns()
        code_cells = (cell for cell in nb_man.nb.cells if cell.cell_type == "code")
        for execution_count, cell in enumerate(code_cells, 1):
            cell.execution_count, cell.outputs = execution_count, _execute_cell(shell, cell.source)


papermill_engines.register(_ENGINE_NAME, _InProcessEngine)


def execute_notebook(notebook: NotebookNode) -> NotebookNode:
    """Return the executed notebook, with deterministic cell ids and without papermill's timestamps."""
    executed = papermill.execute_notebook(
        notebook, None, engine_name=_ENGINE_NAME, kernel_name="python3", progress_bar=False
    )
    executed.metadata = notebook.metadata
    for index, cell in enumerate(executed.cells):
        cell.id, cell.metadata = f"cell-{index}", {"tags": cell.metadata.get("tags", [])}
    return executed


def _execute_cell(shell: InteractiveShell, source: str) -> list[NotebookNode]:
    # A captured display hook ignores the trailing semicolon that suppresses a cell's value.
    shell.ast_node_interactivity = "none" if source.rstrip().endswith(";") else "last_expr"
    with shell.display_trap, capture_output() as captured:  # entered first, so `run_cell` keeps the capturing hook
        result = shell.run_cell(source)
    result.raise_error()
    streams = {"stdout": captured.stdout, "stderr": captured.stderr}
    outputs = [new_output("stream", name=name, text=text) for name, text in streams.items() if text]
    return outputs + [new_output("display_data", output.data, metadata=output.metadata) for output in captured.outputs]
