"""Perturbations, the spans that they spare, and the keyed seeds that drive them."""

from jostle.noise.keys import NoiseKey
from jostle.noise.perturbations import PERTURBATIONS, Perturbation, PerturbationName
from jostle.noise.spans import Exposed

__all__ = ["PERTURBATIONS", "Exposed", "NoiseKey", "Perturbation", "PerturbationName"]
