"""Every case, by subject. To change what one does, add another: its recording cannot follow."""

from tests.released.cases import decoding, foreign, helpers, loaders, samplers, transforms

CASES = [
    *samplers.cases,
    *loaders.cases,
    *foreign.cases,
    *transforms.cases,
    *decoding.cases,
    *helpers.cases,
]
