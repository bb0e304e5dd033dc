GlobalParameters:
  NumElementsToValidate: -1

BenchmarkProblems:
  -
    - {OperationType: GEMM, DataType: b, TransposeA: true, TransposeB: false, Batched: true}
    - ForkParameters:
        - MatrixInstruction: [[16, 16, 32, 1, 1, 2, 1, 2, 2]]
        - DepthU: [64]
        - UseCustomMainLoopSchedule: [0]
      BenchmarkFinalParameters:
        - ProblemSizes:
          - Exact: [64, 32, 1, 256]
