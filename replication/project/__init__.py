"""Operations on a project outside the pipeline: creating one, running its notebooks, and regenerating shipped files."""
