from synth.families.tensile.values import Parameters

__all__ = ["Parameters"]
