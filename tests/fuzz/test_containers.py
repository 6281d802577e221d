import pytest

import fpcore
from fuzz.containers import exercise, result, seeds
from mutations import mutations

SEEDS = seeds()


@pytest.mark.parametrize("name", SEEDS)
def test_a_sound_file_is_taken_and_its_mutations_raise_only_input_error(name):
    if name.startswith("FMR"):
        assert fpcore.standards.add_to_template(SEEDS[name], result()) != SEEDS[name]
    else:
        assert not any(scan.error for scan in fpcore.read(SEEDS[name]))
    for content in mutations(SEEDS[name], 100):
        exercise(content)
