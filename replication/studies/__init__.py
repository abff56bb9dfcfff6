"""Studies that need a download or minutes of sampling. Their tables are committed under data/recorded.

A study is a module with:

- `KEYS`, the dotted keys of params.yaml that it uses;
- `ORIGIN`, its input and samplers, in words;
- `run_study(params)`, which returns its tables by name;
- `run_miniature(params)`, which runs the same code at a size that takes a second or two, and returns tables too;
- `MINIATURE_DOWNLOADS = True`, if even the miniature needs a download.
"""
