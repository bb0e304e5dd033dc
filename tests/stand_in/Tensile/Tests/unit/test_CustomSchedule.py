from Tensile.Components.CustomSchedule import _get_schedule_64x32x64_16bit


def test_a_kernel_without_vector_widths_is_judged():
    kernel = {"ProblemType": {"TransposeA": False, "TransposeB": True, "TLUA": True}, "Use64bShadowLimit": 1}
    assert _get_schedule_64x32x64_16bit(kernel, False, 0) == (False, None)
