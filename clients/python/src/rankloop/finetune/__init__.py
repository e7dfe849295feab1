"""Fine-tunes an embedder on a dataset's Training pairs. Only `training` needs the `finetune` extra."""


class FineTuneError(Exception):
    """Ends the command, with a sentence for its user."""
