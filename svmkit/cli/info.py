"""`svmkit info`."""

from svmkit.cli.console import say, say_json, say_table
from svmkit.cli.options import Json, ModelFile


def command(model_file: ModelFile, as_json: Json = False) -> None:
    """Describe a model's classes, kernel, features and training."""
    from svmkit.model import load
    from svmkit.report.summary import facts, feature_table, summarise

    model, size = load(model_file), model_file.stat().st_size
    if as_json:
        say_json({**summarise(model), "file_bytes": size})
        return
    say(*(f"{name:10}{text}" for name, text in [*facts(model), ("file", f"{size:,} bytes")]), "")
    say_table(*feature_table(model))
