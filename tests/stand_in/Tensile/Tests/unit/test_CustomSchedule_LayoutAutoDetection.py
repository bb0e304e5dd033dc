from Tensile.Components.CustomSchedule import LAYOUTS


def test_every_function_is_listed_with_its_layouts():
    EXPECTED = {
        "_get_schedule_64x32x64_16bit": {"TN"},
        "_get_schedule_32x64x64_16bit": {"TN"},  # the mirror image
    }
    assert EXPECTED == LAYOUTS
