/* A small loop in the manner of TensileLite: symbols, expressions,
   and a macro that makes one copy of the loop per code path. */
.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.text
.globl small
.type small,@function
.section .rodata,#alloc
.amdhsa_kernel small
  .amdhsa_accum_offset 32 // accvgpr offset
  .amdhsa_next_free_vgpr 40 // vgprs
  .amdhsa_next_free_sgpr 24 // sgprs
  .amdhsa_group_segment_fixed_size 4096 // lds bytes
.end_amdhsa_kernel
.text
small:
.set vgprValuA, 8
.set vgprValuB, vgprValuA+4
.set sgprSrdA, 4
.set sgprLoopCounterL, 12
.macro MAINLOOP ID
ds_read_b128 v[vgprValuA:vgprValuA+3], v1 offset:0 // L -> Reg A
ds_read_b128 v[vgprValuB+0:vgprValuB+0+3], v1 offset:1024 // L -> Reg B
s_mov_b32 m0, s13 // m0 <- LDS write address
.if \ID == 0
s_sub_u32 s[sgprLoopCounterL], s[sgprLoopCounterL], 1 // dec counterL
.endif
s_waitcnt lgkmcnt(0) /* both operands */
s_barrier
buffer_load_dwordx4 v0, s[sgprSrdA:sgprSrdA+3], 0 offen offset:0, lds // G -> LDS
v_mfma_f32_16x16x32_bf16 acc[0:3], v[vgprValuA:vgprValuA+3], v[vgprValuB:vgprValuB+3], acc[0:3]
v_mfma_f32_16x16x32_bf16 acc[4:7], v[vgprValuB:vgprValuB+3], v[vgprValuA:vgprValuA+3], acc[4:7]
.if \ID == 1
s_sub_u32 s[sgprLoopCounterL], s[sgprLoopCounterL], 1 // dec counterL
.endif
s_waitcnt vmcnt(0)
s_barrier
s_cmp_eq_i32 s[sgprLoopCounterL], 0
.endm
s_getreg_b32 s14, hwreg(HW_REG_HW_ID, 4, 1)
s_cmp_eq_u32 s14, 0
s_cbranch_scc0 label_LoopBeginL_1
label_LoopBeginL_0:
MAINLOOP 0
s_cbranch_scc0 label_LoopBeginL_0 // restart LoopL
s_getpc_b64 s[16:17] // a long branch
s_add_i32 s18, label_LoopEndL, 4
s_add_u32 s16, s16, s18
s_addc_u32 s17, s17, 0
s_setpc_b64 s[16:17]
label_LoopBeginL_1:
MAINLOOP 1
s_cbranch_scc0 label_LoopBeginL_1 // restart LoopL
label_LoopEndL:  /// the results
s_nop 7
v_accvgpr_read v2, acc0
buffer_store_dword v2, v0, s[sgprSrdA:sgprSrdA+3], 0 offen
s_endpgm
