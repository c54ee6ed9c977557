"""What a simulated person wears."""

import colorsys
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

_SKIN_TONES_BGR = np.array([(0.62, 0.72, 0.90), (0.18, 0.25, 0.38)])  # lightest and darkest
_BOLD_CONTRAST = 0.8  # a print that runs from black to twice the cloth's colour


@dataclass(frozen=True, eq=False)
class Outfit:
    colours: dict[str, np.ndarray]  # BGR, for skin, hair, shirt, trousers, shoes and bag
    contrast: dict[str, float]
    ease: float  # metres between cloth and skin
    hem: float  # the stations, as in `anatomy`, at which the shirt, the sleeves and the trouser legs end
    sleeve: float
    trouser_leg: float
    pattern: np.ndarray  # (3,) which piece of the solid texture it is cut from

    def weave(self, positions: np.ndarray) -> np.ndarray:
        return cut_texture(positions, self.pattern)


def cut_texture(positions: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """Texture coordinates, turned and shifted so that no surface lines up with the texture's lattice."""
    return Rotation.from_rotvec(pattern).apply(positions) + 5 * pattern


def random_colour(random: np.random.Generator, saturation: float, brightness: tuple[float, float]) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(random.random(), random.uniform(0, saturation), random.uniform(*brightness)))


def random_outfit(
    random: np.random.Generator, *, plain: bool = False, bold: bool = False, colour: np.ndarray | None = None
) -> Outfit:
    """`plain` cloth has next to no texture, and `bold` cloth a loud one; `colour` dyes both shirt and trousers."""
    tone = random.random()
    colours = {
        "skin": np.array([tone, 1 - tone]) @ _SKIN_TONES_BGR,
        "hair": np.array([0.5, 0.7, 1.0]) * random.uniform(0.08, 0.4),
        "shirt": random_colour(random, 0.8, (0.3, 0.85)),
        "trousers": random_colour(random, 0.6, (0.15, 0.6)),
        "shoes": random_colour(random, 0.4, (0.1, 0.5)),
        "bag": random_colour(random, 0.7, (0.1, 0.5)),
    }
    if colour is not None:
        colours |= {"shirt": colour, "trousers": colour}
    contrast = dict(zip(colours, random.uniform(0.07, 0.18, len(colours)) * (0.06 if plain else 1), strict=True))
    if bold:
        contrast |= {"shirt": _BOLD_CONTRAST, "trousers": _BOLD_CONTRAST}
    return Outfit(
        colours=colours,
        contrast=contrast | {"skin": 0.02},
        ease=random.uniform(0.001, 0.008),
        hem=random.uniform(0.05, 0.25),
        sleeve=random.choice([0.55, 1.95]),
        trouser_leg=random.choice([0.8, 1.95, 1.95, 1.95]),
        pattern=random.uniform(-2, 2, 3),
    )
