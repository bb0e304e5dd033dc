import synth

LETTERS = {"isHalf": "H", "isBFloat16": "B", "isInt8": "I8", "is8bitFloat": "F8"}


def isValid(scheduleInfo, context):
    """The rules are synth's copy of the validator, which has tests of its own."""
    kernel = context["kernel"]
    problem = kernel["ProblemType"]
    letter = next((letter for test, letter in LETTERS.items() if getattr(problem["DataType"], test)()), "S")
    plain = {"DataType": letter} | {key: problem[key] for key in ("TransposeA", "TransposeB", "TLUA", "TLUB")}
    verdict = synth.check(scheduleInfo, kernel | {"ProblemType": plain}, rules="tensile")
    return verdict.valid, "".join(violation.message for violation in verdict.violations)
