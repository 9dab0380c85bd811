"""Loading weights through transformers, without running code from the model's folder."""

from typing import Any

import torch
import transformers

from docmt.errors import UserError, first_line

WEIGHTS_FILE = "model.safetensors"
REMEDY = "Check the network and the folder, or download the model again."


def load_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """`loader` is one of transformers' model classes. The weights are in fp32."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the weights that it has no use for, such as a memory's.
    try:
        original, report = loader.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, weights_only=True, output_loading_info=True, **options
        )
    except Exception as error:  # Each weight format and the hub client raise types of their own.
        raise unloadable(name, error) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if report["missing_keys"]:  # transformers would go on with random ones.
        raise UserError(f"{name} lacks the weight {min(report['missing_keys'])}. {REMEDY}")
    return original


def unloadable(name: str, error: Exception) -> UserError:
    cause = first_line(error)
    return UserError(f"The weights of {name} do not load ({cause}). {REMEDY}")
