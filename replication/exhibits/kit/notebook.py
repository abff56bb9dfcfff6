"""Generates an exhibit's notebook from its module's docstring."""

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from replication.exhibits.kit.catalogue import ExhibitEntry
from replication.exhibits.kit.sources import SOURCE_EXHIBITS

_EXAMPLE_CHANGES = {
    "qelm": '{"qelm.uploads": 1}',
    "chains": '{"chains.step": 1.0}',
    "election": '{"election.slope": 0.4}',
}
_SAMPLING_PARAMETERS = """samples = "recorded"  # or "fresh", to sample again
changes = {{}}  # dotted keys of params.yaml, such as {example}
figures = None  # output directory for the exhibit's files and recordings"""
_SAMPLING_GUIDE = """## Parameters

Edit the next cell and run all cells, or pass the values to papermill:

```sh
papermill {name}.ipynb out.ipynb -y '{{changes: {example}, figures: experiment}}'
```

With `changes`, the baseline is shown beside the result and the footer lists the changed parameters. A recording is
reused only if its plan matches the parameters. Recordings saved in `figures` are found there again, so anyone with
that directory can redraw the exhibit without sampling. The pipeline's own files are never written."""
_STUDY_PARAMETERS = "figures = None  # output directory for the exhibit's files"
_STUDY_GUIDE = """## Parameters

This exhibit reads a recorded study, which needs a download or minutes of sampling. `make studies` recomputes it."""
_COMPUTATION = """from replication.exhibits.{group} import {name}
from replication.project.notebooks import compute_exhibit

result = compute_exhibit({name}, {arguments})
result.show_exhibit()"""


def compose_notebook(entry: ExhibitEntry) -> NotebookNode:
    """Return the unexecuted notebook. That of a source's exhibit adds its equations and the published values."""
    name, source_exhibit = entry.name, SOURCE_EXHIBITS.get(entry.name)
    if example := _EXAMPLE_CHANGES.get(entry.group):
        guide = _SAMPLING_GUIDE.format(name=name, example=example.replace('"', ""))
        parameters, arguments = _SAMPLING_PARAMETERS.format(example=example), "samples, changes, figures"
    else:
        guide, parameters, arguments = _STUDY_GUIDE, _STUDY_PARAMETERS, "figures=figures"
    cells = [new_markdown_cell(f"# {entry.title}\n\n{entry.explanation}")]
    if source_exhibit:
        cells.append(new_markdown_cell(f"## Equations\n\n{source_exhibit.equations}"))
    cells += [
        new_markdown_cell(guide),
        new_code_cell(parameters, metadata={"tags": ["parameters"]}),
        new_markdown_cell("## Result"),
        new_code_cell(_COMPUTATION.format(group=entry.group, name=name, arguments=arguments)),
    ]
    if source_exhibit:
        cells += [new_markdown_cell("## Published values beside ours"), new_code_cell("result.show_claims()")]
    cells += [new_markdown_cell("## Data"), new_code_cell("result.numbers.table.head()")]
    return new_notebook(cells=cells)
