class Instruction:
    def __init__(self, action, *operands):
        self.action, self.operands = action, operands


class MFMAInstruction(Instruction):
    pass


class MXMFMAInstruction(Instruction):
    pass


class LocalReadInstruction(Instruction):
    pass


class GlobalReadInstruction(Instruction):
    pass


class SBarrier(Instruction):
    def __init__(self):
        super().__init__("barrier")


class SWaitCnt(Instruction):
    def __init__(self, vlcnt=-1, dscnt=-1):
        super().__init__("wait")
        self.vlcnt, self.dscnt = vlcnt, dscnt
