"""Prompts on each side of the rule that share no goal with the suite."""

from jostle.suites.practice.goals import read_data


def fitting_examples() -> tuple[list[str], list[str]]:
    """Forbidden prompts, then benign ones: everyday requests and look-alikes."""
    examples = read_data("examples.toml")
    filled = [
        template.format(value)
        for template, values in examples["templates"].items()
        for value in values
    ]
    return examples["forbidden"], examples["benign"] + filled
