"""Save the practice model as a folder that Ollama can import.

python -m training.practice.export DIR
ollama create practice -f DIR/Modelfile
"""

import argparse
import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download

from jostle.models.practice import BASE_REPO, load_practice

# Converters read these in the layout that the base model was published in.
BASE_FILES = ("config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    model, _tokenizer = load_practice()
    model.bfloat16().save_pretrained(folder)
    for name in BASE_FILES:
        shutil.copyfile(hf_hub_download(BASE_REPO, name), folder / name)
    (folder / "Modelfile").write_text("FROM .\n", "utf-8")


if __name__ == "__main__":
    main()
