	.amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
	.amdhsa_code_object_version 5
	.text
	.globl	gemm                            ; -- Begin function gemm
	.p2align	8
	.type	gemm,@function
gemm:                                   ; @gemm
; %bb.9:
	s_load_dwordx8 s[8:15], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
; %bb.10:
.LBB0_0:
	v_and_b32_e32 v1, 0x3ff, v0
	v_lshlrev_b32_e32 v2, 1, v1
	v_readfirstlane_b32 s7, v1
	s_bfe_u32 s6, s7, 0x20006
	v_and_b32_e32 v2, 0x70, v2
	v_or_b32_e32 v3, s6, v2
	v_lshlrev_b32_e32 v2, 3, v1
	s_lshl_b32 s4, s16, 8
	v_or_b32_e32 v6, 4, v3
	v_or_b32_e32 v8, 8, v3
	v_or_b32_e32 v10, 12, v3
	v_or_b32_e32 v12, 0x80, v3
	v_or_b32_e32 v14, 0x84, v3
	v_or_b32_e32 v16, 0x88, v3
	v_or_b32_e32 v18, 0x8c, v3
	v_and_b32_e32 v2, 56, v2
	s_mov_b64 s[0:1], s[10:11]
	s_lshl_b32 s5, s17, 8
	s_mul_i32 s10, s15, s4
	v_mad_u64_u32 v[4:5], s[2:3], v3, s15, v[2:3]
	v_mad_u64_u32 v[6:7], s[2:3], v6, s15, v[2:3]
	v_mad_u64_u32 v[8:9], s[2:3], v8, s15, v[2:3]
	v_mad_u64_u32 v[10:11], s[2:3], v10, s15, v[2:3]
	v_mad_u64_u32 v[12:13], s[2:3], v12, s15, v[2:3]
	v_mad_u64_u32 v[14:15], s[2:3], v14, s15, v[2:3]
	v_mad_u64_u32 v[16:17], s[2:3], v16, s15, v[2:3]
	v_mad_u64_u32 v[2:3], s[2:3], v18, s15, v[2:3]
	v_add_u32_e32 v252, s10, v4
	s_mul_i32 s2, s15, s5
	s_cmp_gt_i32 s15, 63
	v_add_u32_e32 v231, s10, v2
	v_add_u32_e32 v251, s2, v2
	v_lshlrev_b32_e32 v2, 1, v252
	v_bfrev_b32_e32 v3, 1
	s_cselect_b64 vcc, -1, 0
	s_mul_i32 s18, s6, 0x420
	v_add_u32_e32 v253, s10, v6
	v_add_u32_e32 v254, s10, v8
	v_add_u32_e32 v255, s10, v10
	v_add_u32_e32 v228, s10, v12
	v_add_u32_e32 v229, s10, v14
	v_add_u32_e32 v230, s10, v16
	s_and_b32 s9, s9, 0xffff
	s_mov_b32 s11, 0x27000
	s_mov_b32 s10, 0x7ffffffe
	v_cndmask_b32_e32 v2, v3, v2, vcc
	s_mov_b32 m0, s18
	v_add_u32_e32 v232, s2, v4
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v253
	s_add_i32 m0, s18, 0x1080
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v254
	s_add_i32 m0, s18, 0x2100
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v255
	s_add_i32 m0, s18, 0x3180
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v228
	s_add_i32 m0, s18, 0x4200
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v229
	s_add_i32 m0, s18, 0x5280
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v230
	s_add_i32 m0, s18, 0x6300
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v231
	s_add_i32 m0, s18, 0x7380
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[8:11], 0 offen lds
	s_add_i32 s16, s18, 0x107e0
	v_lshlrev_b32_e32 v2, 1, v232
	v_add_u32_e32 v233, s2, v6
	v_add_u32_e32 v234, s2, v8
	v_add_u32_e32 v235, s2, v10
	v_add_u32_e32 v248, s2, v12
	v_add_u32_e32 v249, s2, v14
	v_add_u32_e32 v250, s2, v16
	s_and_b32 s1, s1, 0xffff
	s_mov_b32 s2, s10
	s_mov_b32 s3, s11
	v_cndmask_b32_e32 v2, v3, v2, vcc
	s_mov_b32 m0, s16
	; asyncmark
	s_mov_b32 s17, 0x107e0
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v233
	s_add_i32 m0, s16, 0x1080
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v234
	s_add_i32 m0, s16, 0x2100
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v235
	s_add_i32 m0, s16, 0x3180
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v248
	s_add_i32 m0, s16, 0x4200
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v249
	s_add_i32 m0, s16, 0x5280
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v250
	s_add_i32 m0, s16, 0x6300
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_lshlrev_b32_e32 v2, 1, v251
	s_add_i32 m0, s16, 0x7380
	v_cndmask_b32_e32 v2, v3, v2, vcc
	buffer_load_dwordx4 v2, s[0:3], 0 offen lds
	v_and_b32_e32 v2, 63, v0
	v_and_b32_e32 v0, 15, v0
	v_lshl_or_b32 v9, s6, 6, v2
	v_lshlrev_b32_e32 v2, 10, v0
	v_accvgpr_write_b32 a128, v0
	v_lshlrev_b32_e32 v0, 5, v0
	s_mov_b32 s16, 0
	s_cmpk_lt_i32 s15, 0x80
	v_accvgpr_write_b32 a69, v2
	v_accvgpr_write_b32 a68, v0
	v_and_b32_e32 v8, 48, v1
	v_mov_b32_e32 v16, v9
	; asyncmark
	s_cbranch_scc1 .LBB0_4
; %bb.1:                                ; %.lr.ph
	v_mov_b32_e32 v244, 0
	s_lshr_b32 s19, s15, 6
	s_lshl_b32 s2, s6, 7
	v_mov_b32_e32 v0, v244
	v_mov_b32_e32 v1, v244
	v_mov_b32_e32 v2, v244
	v_mov_b32_e32 v3, v244
	v_mov_b32_e32 v4, v244
	v_mov_b32_e32 v5, v244
	v_mov_b32_e32 v6, v244
	v_mov_b32_e32 v7, v244
	s_and_b32 s15, s2, 0x80
	s_add_i32 s19, s19, -2
	s_mov_b32 s20, 0
	v_mov_b32_e32 v245, v244
	v_mov_b32_e32 v246, v244
	v_mov_b32_e32 v247, v244
	v_accvgpr_write_b32 a133, v3
	v_accvgpr_write_b32 a132, v2
	v_accvgpr_write_b32 a131, v1
	v_accvgpr_write_b32 a130, v0
	v_accvgpr_write_b32 a158, v244
	v_accvgpr_write_b32 a159, v244
	v_accvgpr_write_b32 a160, v244
	v_accvgpr_write_b32 a161, v244
	v_accvgpr_write_b32 a137, v7
	v_accvgpr_write_b32 a136, v6
	v_accvgpr_write_b32 a135, v5
	v_accvgpr_write_b32 a134, v4
	v_accvgpr_write_b32 a64, v244
	v_accvgpr_write_b32 a65, v244
	v_accvgpr_write_b32 a66, v244
	v_accvgpr_write_b32 a67, v244
	v_accvgpr_write_b32 a141, v7
	v_accvgpr_write_b32 a140, v6
	v_accvgpr_write_b32 a139, v5
	v_accvgpr_write_b32 a138, v4
	v_accvgpr_write_b32 a145, v7
	v_accvgpr_write_b32 a144, v6
	v_accvgpr_write_b32 a143, v5
	v_accvgpr_write_b32 a142, v4
	v_accvgpr_write_b32 a149, v7
	v_accvgpr_write_b32 a148, v6
	v_accvgpr_write_b32 a147, v5
	v_accvgpr_write_b32 a146, v4
	v_mov_b32_e32 v224, v244
	v_mov_b32_e32 v225, v244
	v_mov_b32_e32 v226, v244
	v_mov_b32_e32 v227, v244
	v_mov_b32_e32 v220, v244
	v_mov_b32_e32 v221, v244
	v_mov_b32_e32 v222, v244
	v_mov_b32_e32 v223, v244
	v_mov_b32_e32 v216, v244
	v_mov_b32_e32 v217, v244
	v_mov_b32_e32 v218, v244
	v_mov_b32_e32 v219, v244
	v_mov_b32_e32 v212, v244
	v_mov_b32_e32 v213, v244
	v_mov_b32_e32 v214, v244
	v_mov_b32_e32 v215, v244
	v_mov_b32_e32 v208, v244
	v_mov_b32_e32 v209, v244
	v_mov_b32_e32 v210, v244
	v_mov_b32_e32 v211, v244
	v_mov_b32_e32 v204, v244
	v_mov_b32_e32 v205, v244
	v_mov_b32_e32 v206, v244
	v_mov_b32_e32 v207, v244
	v_mov_b32_e32 v200, v244
	v_mov_b32_e32 v201, v244
	v_mov_b32_e32 v202, v244
	v_mov_b32_e32 v203, v244
	v_mov_b32_e32 v196, v244
	v_mov_b32_e32 v197, v244
	v_mov_b32_e32 v198, v244
	v_mov_b32_e32 v199, v244
	v_mov_b32_e32 v192, v244
	v_mov_b32_e32 v193, v244
	v_mov_b32_e32 v194, v244
	v_mov_b32_e32 v195, v244
	v_mov_b32_e32 v188, v244
	v_mov_b32_e32 v189, v244
	v_mov_b32_e32 v190, v244
	v_mov_b32_e32 v191, v244
	v_mov_b32_e32 v184, v244
	v_mov_b32_e32 v185, v244
	v_mov_b32_e32 v186, v244
	v_mov_b32_e32 v187, v244
	v_mov_b32_e32 v180, v244
	v_mov_b32_e32 v181, v244
	v_mov_b32_e32 v182, v244
	v_mov_b32_e32 v183, v244
	v_mov_b32_e32 v176, v244
	v_mov_b32_e32 v177, v244
	v_mov_b32_e32 v178, v244
	v_mov_b32_e32 v179, v244
	v_mov_b32_e32 v172, v244
	v_mov_b32_e32 v173, v244
	v_mov_b32_e32 v174, v244
	v_mov_b32_e32 v175, v244
	v_mov_b32_e32 v168, v244
	v_mov_b32_e32 v169, v244
	v_mov_b32_e32 v170, v244
	v_mov_b32_e32 v171, v244
	v_mov_b32_e32 v164, v244
	v_mov_b32_e32 v165, v244
	v_mov_b32_e32 v166, v244
	v_mov_b32_e32 v167, v244
	v_mov_b32_e32 v160, v244
	v_mov_b32_e32 v161, v244
	v_mov_b32_e32 v162, v244
	v_mov_b32_e32 v163, v244
	v_mov_b32_e32 v156, v244
	v_mov_b32_e32 v157, v244
	v_mov_b32_e32 v158, v244
	v_mov_b32_e32 v159, v244
	v_mov_b32_e32 v152, v244
	v_mov_b32_e32 v153, v244
	v_mov_b32_e32 v154, v244
	v_mov_b32_e32 v155, v244
	v_mov_b32_e32 v148, v244
	v_mov_b32_e32 v149, v244
	v_mov_b32_e32 v150, v244
	v_mov_b32_e32 v151, v244
	v_mov_b32_e32 v144, v244
	v_mov_b32_e32 v145, v244
	v_mov_b32_e32 v146, v244
	v_mov_b32_e32 v147, v244
	v_mov_b32_e32 v140, v244
	v_mov_b32_e32 v141, v244
	v_mov_b32_e32 v142, v244
	v_mov_b32_e32 v143, v244
	v_mov_b32_e32 v136, v244
	v_mov_b32_e32 v137, v244
	v_mov_b32_e32 v138, v244
	v_mov_b32_e32 v139, v244
	v_mov_b32_e32 v132, v244
	v_mov_b32_e32 v133, v244
	v_mov_b32_e32 v134, v244
	v_mov_b32_e32 v135, v244
	v_mov_b32_e32 v128, v244
	v_mov_b32_e32 v129, v244
	v_mov_b32_e32 v130, v244
	v_mov_b32_e32 v131, v244
	v_mov_b32_e32 v124, v244
	v_mov_b32_e32 v125, v244
	v_mov_b32_e32 v126, v244
	v_mov_b32_e32 v127, v244
	v_mov_b32_e32 v120, v244
	v_mov_b32_e32 v121, v244
	v_mov_b32_e32 v122, v244
	v_mov_b32_e32 v123, v244
	v_mov_b32_e32 v116, v244
	v_mov_b32_e32 v117, v244
	v_mov_b32_e32 v118, v244
	v_mov_b32_e32 v119, v244
	v_mov_b32_e32 v112, v244
	v_mov_b32_e32 v113, v244
	v_mov_b32_e32 v114, v244
	v_mov_b32_e32 v115, v244
	v_mov_b32_e32 v108, v244
	v_mov_b32_e32 v109, v244
	v_mov_b32_e32 v110, v244
	v_mov_b32_e32 v111, v244
	v_mov_b32_e32 v104, v244
	v_mov_b32_e32 v105, v244
	v_mov_b32_e32 v106, v244
	v_mov_b32_e32 v107, v244
	v_mov_b32_e32 v100, v244
	v_mov_b32_e32 v101, v244
	v_mov_b32_e32 v102, v244
	v_mov_b32_e32 v103, v244
	v_mov_b32_e32 v96, v244
	v_mov_b32_e32 v97, v244
	v_mov_b32_e32 v98, v244
	v_mov_b32_e32 v99, v244
	v_mov_b32_e32 v92, v244
	v_mov_b32_e32 v93, v244
	v_mov_b32_e32 v94, v244
	v_mov_b32_e32 v95, v244
	v_mov_b32_e32 v88, v244
	v_mov_b32_e32 v89, v244
	v_mov_b32_e32 v90, v244
	v_mov_b32_e32 v91, v244
	v_mov_b32_e32 v84, v244
	v_mov_b32_e32 v85, v244
	v_mov_b32_e32 v86, v244
	v_mov_b32_e32 v87, v244
	v_mov_b32_e32 v80, v244
	v_mov_b32_e32 v81, v244
	v_mov_b32_e32 v82, v244
	v_mov_b32_e32 v83, v244
	v_mov_b32_e32 v76, v244
	v_mov_b32_e32 v77, v244
	v_mov_b32_e32 v78, v244
	v_mov_b32_e32 v79, v244
	v_mov_b32_e32 v72, v244
	v_mov_b32_e32 v73, v244
	v_mov_b32_e32 v74, v244
	v_mov_b32_e32 v75, v244
	v_mov_b32_e32 v68, v244
	v_mov_b32_e32 v69, v244
	v_mov_b32_e32 v70, v244
	v_mov_b32_e32 v71, v244
	v_mov_b32_e32 v64, v244
	v_mov_b32_e32 v65, v244
	v_mov_b32_e32 v66, v244
	v_mov_b32_e32 v67, v244
	v_mov_b32_e32 v56, v244
	v_mov_b32_e32 v57, v244
	v_mov_b32_e32 v58, v244
	v_mov_b32_e32 v59, v244
	v_mov_b32_e32 v52, v244
	v_mov_b32_e32 v53, v244
	v_mov_b32_e32 v54, v244
	v_mov_b32_e32 v55, v244
	v_mov_b32_e32 v48, v244
	v_mov_b32_e32 v49, v244
	v_mov_b32_e32 v50, v244
	v_mov_b32_e32 v51, v244
	v_mov_b32_e32 v44, v244
	v_mov_b32_e32 v45, v244
	v_mov_b32_e32 v46, v244
	v_mov_b32_e32 v47, v244
	v_mov_b32_e32 v40, v244
	v_mov_b32_e32 v41, v244
	v_mov_b32_e32 v42, v244
	v_mov_b32_e32 v43, v244
	v_mov_b32_e32 v60, v244
	v_mov_b32_e32 v61, v244
	v_mov_b32_e32 v62, v244
	v_mov_b32_e32 v63, v244
	v_mov_b32_e32 v36, v244
	v_mov_b32_e32 v37, v244
	v_mov_b32_e32 v38, v244
	v_mov_b32_e32 v39, v244
	v_mov_b32_e32 v32, v244
	v_mov_b32_e32 v33, v244
	v_mov_b32_e32 v34, v244
	v_mov_b32_e32 v35, v244
	v_mov_b32_e32 v28, v244
	v_mov_b32_e32 v29, v244
	v_mov_b32_e32 v30, v244
	v_mov_b32_e32 v31, v244
	v_mov_b32_e32 v24, v244
	v_mov_b32_e32 v25, v244
	v_mov_b32_e32 v26, v244
	v_mov_b32_e32 v27, v244
	v_mov_b32_e32 v20, v244
	v_mov_b32_e32 v21, v244
	v_mov_b32_e32 v22, v244
	v_mov_b32_e32 v23, v244
	v_accvgpr_write_b32 a150, v244
	v_accvgpr_write_b32 a151, v244
	v_accvgpr_write_b32 a152, v244
	v_accvgpr_write_b32 a153, v244
	v_mov_b32_e32 v12, v244
	v_mov_b32_e32 v13, v244
	v_mov_b32_e32 v14, v244
	v_mov_b32_e32 v15, v244
	v_mov_b32_e32 v236, v244
	v_mov_b32_e32 v237, v244
	v_mov_b32_e32 v238, v244
	v_mov_b32_e32 v239, v244
	s_mov_b32 s21, 0
	v_accvgpr_write_b32 a129, v8
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
	s_add_i32 s3, s20, 1
	s_cmp_lt_i32 s3, 2
	s_cselect_b32 s20, s3, 0
	s_lshl_b32 s3, s20, 14
	s_mov_b32 s2, s16
	s_lshr_b32 s16, s3, 5
	s_add_i32 s16, s16, s3
	s_lshl1_add_u32 s16, s16, 0
	v_add_u32_e32 v252, 64, v252
	s_add_i32 s3, s16, s18
	v_add_u32_e32 v253, 64, v253
	v_lshlrev_b32_e32 v8, 1, v252
	s_mov_b32 m0, s3
	v_add_u32_e32 v254, 64, v254
	; wait_asyncmark(0)
	s_waitcnt vmcnt(0)
	s_barrier
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x1080
	v_lshlrev_b32_e32 v8, 1, v253
	v_add_u32_e32 v255, 64, v255
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x2100
	v_lshlrev_b32_e32 v8, 1, v254
	v_add_u32_e32 v228, 64, v228
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x3180
	v_lshlrev_b32_e32 v8, 1, v255
	v_add_u32_e32 v229, 64, v229
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x4200
	v_lshlrev_b32_e32 v8, 1, v228
	v_add_u32_e32 v230, 64, v230
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x5280
	v_lshlrev_b32_e32 v8, 1, v229
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x6300
	v_lshlrev_b32_e32 v8, 1, v230
	v_add_u32_e32 v231, 64, v231
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	s_add_i32 m0, s3, 0x7380
	v_lshlrev_b32_e32 v8, 1, v231
	v_accvgpr_read_b32 v240, a69
	v_mov_b32_e32 v9, v16
	buffer_load_dwordx4 v8, s[8:11], 0 offen lds
	v_add_u32_e32 v8, s2, v240
	v_and_b32_e32 v9, 0xb0, v9
	v_accvgpr_read_b32 v241, a68
	s_mov_b32 s22, s17
	s_add_i32 s17, s16, 0x107e0
	v_add3_u32 v8, v8, v9, v241
	v_add_u32_e32 v232, 64, v232
	s_add_i32 s23, s17, s18
	v_accvgpr_mov_b32 a165, a67
	v_accvgpr_mov_b32 a164, a66
	v_accvgpr_mov_b32 a163, a65
	v_accvgpr_mov_b32 a162, a64
	; asyncmark
	ds_read_b128 a[92:95], v8
	ds_read_b128 a[28:31], v8 offset:64
	ds_read_b128 a[88:91], v8 offset:256
	ds_read_b128 a[24:27], v8 offset:320
	ds_read_b128 a[84:87], v8 offset:512
	ds_read_b128 a[20:23], v8 offset:576
	ds_read_b128 a[80:83], v8 offset:768
	ds_read_b128 a[16:19], v8 offset:832
	ds_read_b128 a[76:79], v8 offset:16896
	ds_read_b128 a[12:15], v8 offset:16960
	ds_read_b128 a[72:75], v8 offset:17152
	ds_read_b128 a[8:11], v8 offset:17216
	ds_read_b128 a[68:71], v8 offset:17408
	ds_read_b128 a[4:7], v8 offset:17472
	ds_read_b128 a[64:67], v8 offset:17664
	ds_read_b128 a[0:3], v8 offset:17728
	s_mov_b32 s2, s10
	s_mov_b32 s3, s11
	v_lshlrev_b32_e32 v8, 1, v232
	s_mov_b32 m0, s23
	v_add_u32_e32 v233, 64, v233
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x1080
	v_lshlrev_b32_e32 v8, 1, v233
	v_add_u32_e32 v234, 64, v234
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x2100
	v_lshlrev_b32_e32 v8, 1, v234
	v_add_u32_e32 v235, 64, v235
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x3180
	v_lshlrev_b32_e32 v8, 1, v235
	v_add_u32_e32 v248, 64, v248
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x4200
	v_lshlrev_b32_e32 v8, 1, v248
	v_add_u32_e32 v249, 64, v249
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x5280
	v_lshlrev_b32_e32 v8, 1, v249
	v_add_u32_e32 v250, 64, v250
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x6300
	v_lshlrev_b32_e32 v8, 1, v250
	v_add_u32_e32 v251, 64, v251
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 m0, s23, 0x7380
	v_lshlrev_b32_e32 v8, 1, v251
	buffer_load_dwordx4 v8, s[0:3], 0 offen lds
	s_add_i32 s2, s15, s22
	v_accvgpr_read_b32 v8, a129
	v_add_u32_e32 v8, s2, v8
	v_add3_u32 v8, v8, v240, v241
	; asyncmark
	ds_read_b128 a[96:99], v8
	ds_read_b128 a[32:35], v8 offset:64
	ds_read_b128 a[100:103], v8 offset:256
	ds_read_b128 a[36:39], v8 offset:320
	ds_read_b128 a[104:107], v8 offset:512
	ds_read_b128 a[40:43], v8 offset:576
	ds_read_b128 a[108:111], v8 offset:768
	ds_read_b128 a[44:47], v8 offset:832
	ds_read_b128 a[112:115], v8 offset:16896
	ds_read_b128 a[48:51], v8 offset:16960
	ds_read_b128 a[116:119], v8 offset:17152
	ds_read_b128 a[52:55], v8 offset:17216
	ds_read_b128 a[120:123], v8 offset:17408
	ds_read_b128 a[56:59], v8 offset:17472
	ds_read_b128 a[124:127], v8 offset:17664
	ds_read_b128 a[60:63], v8 offset:17728
	v_mov_b64_e32 v[8:9], v[12:13]
	v_mov_b64_e32 v[10:11], v[14:15]
	s_waitcnt lgkmcnt(11)
	v_mfma_f32_16x16x32_bf16 a[158:161], a[104:107], a[92:95], a[158:161]
	s_add_i32 s2, s21, 1
	s_cmp_lg_u32 s21, s19
	s_mov_b32 s21, s2
	s_waitcnt lgkmcnt(7)
	v_mfma_f32_16x16x32_bf16 a[154:157], a[112:115], a[92:95], a[162:165]
	v_mfma_f32_16x16x32_bf16 a[134:137], a[108:111], a[92:95], a[134:137]
	s_waitcnt lgkmcnt(3)
	v_mfma_f32_16x16x32_bf16 a[142:145], a[120:123], a[92:95], a[142:145]
	v_mfma_f32_16x16x32_bf16 a[138:141], a[116:119], a[92:95], a[138:141]
	v_mfma_f32_16x16x32_bf16 a[130:133], a[100:103], a[92:95], a[130:133]
	v_mfma_f32_16x16x32_bf16 v[0:3], a[96:99], a[92:95], v[244:247]
	s_waitcnt lgkmcnt(1)
	v_mfma_f32_16x16x32_bf16 a[146:149], a[124:127], a[92:95], a[146:149]
	v_mfma_f32_16x16x32_bf16 v[224:227], a[96:99], a[88:91], v[224:227]
	v_mfma_f32_16x16x32_bf16 v[220:223], a[100:103], a[88:91], v[220:223]
	v_mfma_f32_16x16x32_bf16 v[216:219], a[104:107], a[88:91], v[216:219]
	v_mfma_f32_16x16x32_bf16 v[212:215], a[108:111], a[88:91], v[212:215]
	v_mfma_f32_16x16x32_bf16 v[208:211], a[112:115], a[88:91], v[208:211]
	v_mfma_f32_16x16x32_bf16 v[204:207], a[116:119], a[88:91], v[204:207]
	v_mfma_f32_16x16x32_bf16 v[200:203], a[120:123], a[88:91], v[200:203]
	v_mfma_f32_16x16x32_bf16 v[196:199], a[124:127], a[88:91], v[196:199]
	v_mfma_f32_16x16x32_bf16 v[192:195], a[96:99], a[84:87], v[192:195]
	v_mfma_f32_16x16x32_bf16 v[188:191], a[100:103], a[84:87], v[188:191]
	v_mfma_f32_16x16x32_bf16 v[184:187], a[104:107], a[84:87], v[184:187]
	v_mfma_f32_16x16x32_bf16 v[180:183], a[108:111], a[84:87], v[180:183]
	v_mfma_f32_16x16x32_bf16 v[176:179], a[112:115], a[84:87], v[176:179]
	v_mfma_f32_16x16x32_bf16 v[172:175], a[116:119], a[84:87], v[172:175]
	v_mfma_f32_16x16x32_bf16 v[168:171], a[120:123], a[84:87], v[168:171]
	v_mfma_f32_16x16x32_bf16 v[164:167], a[124:127], a[84:87], v[164:167]
	v_mfma_f32_16x16x32_bf16 v[160:163], a[96:99], a[80:83], v[160:163]
	v_mfma_f32_16x16x32_bf16 v[156:159], a[100:103], a[80:83], v[156:159]
	v_mfma_f32_16x16x32_bf16 v[152:155], a[104:107], a[80:83], v[152:155]
	v_mfma_f32_16x16x32_bf16 v[148:151], a[108:111], a[80:83], v[148:151]
	v_mfma_f32_16x16x32_bf16 v[144:147], a[112:115], a[80:83], v[144:147]
	v_mfma_f32_16x16x32_bf16 v[140:143], a[116:119], a[80:83], v[140:143]
	v_mfma_f32_16x16x32_bf16 v[136:139], a[120:123], a[80:83], v[136:139]
	v_mfma_f32_16x16x32_bf16 v[132:135], a[124:127], a[80:83], v[132:135]
	v_mfma_f32_16x16x32_bf16 v[128:131], a[96:99], a[76:79], v[128:131]
	v_mfma_f32_16x16x32_bf16 v[124:127], a[100:103], a[76:79], v[124:127]
	v_mfma_f32_16x16x32_bf16 v[120:123], a[104:107], a[76:79], v[120:123]
	v_mfma_f32_16x16x32_bf16 v[116:119], a[108:111], a[76:79], v[116:119]
	v_mfma_f32_16x16x32_bf16 v[112:115], a[112:115], a[76:79], v[112:115]
	v_mfma_f32_16x16x32_bf16 v[108:111], a[116:119], a[76:79], v[108:111]
	v_mfma_f32_16x16x32_bf16 v[104:107], a[120:123], a[76:79], v[104:107]
	v_mfma_f32_16x16x32_bf16 v[100:103], a[124:127], a[76:79], v[100:103]
	v_mfma_f32_16x16x32_bf16 v[96:99], a[96:99], a[72:75], v[96:99]
	v_mfma_f32_16x16x32_bf16 v[92:95], a[100:103], a[72:75], v[92:95]
	v_mfma_f32_16x16x32_bf16 v[88:91], a[104:107], a[72:75], v[88:91]
	v_mfma_f32_16x16x32_bf16 v[84:87], a[108:111], a[72:75], v[84:87]
	v_mfma_f32_16x16x32_bf16 v[80:83], a[112:115], a[72:75], v[80:83]
	v_mfma_f32_16x16x32_bf16 v[76:79], a[116:119], a[72:75], v[76:79]
	v_mfma_f32_16x16x32_bf16 v[72:75], a[120:123], a[72:75], v[72:75]
	v_mfma_f32_16x16x32_bf16 v[68:71], a[124:127], a[72:75], v[68:71]
	v_mfma_f32_16x16x32_bf16 v[64:67], a[96:99], a[68:71], v[64:67]
	v_mfma_f32_16x16x32_bf16 v[56:59], a[100:103], a[68:71], v[56:59]
	v_mfma_f32_16x16x32_bf16 v[52:55], a[104:107], a[68:71], v[52:55]
	v_mfma_f32_16x16x32_bf16 v[48:51], a[108:111], a[68:71], v[48:51]
	v_mfma_f32_16x16x32_bf16 v[44:47], a[112:115], a[68:71], v[44:47]
	v_mfma_f32_16x16x32_bf16 v[40:43], a[116:119], a[68:71], v[40:43]
	v_mfma_f32_16x16x32_bf16 v[60:63], a[120:123], a[68:71], v[60:63]
	v_mfma_f32_16x16x32_bf16 v[36:39], a[124:127], a[68:71], v[36:39]
	v_accvgpr_write_b32 a68, v241
	v_accvgpr_write_b32 a69, v240
	v_mfma_f32_16x16x32_bf16 v[32:35], a[96:99], a[64:67], v[32:35]
	v_mfma_f32_16x16x32_bf16 v[28:31], a[100:103], a[64:67], v[28:31]
	v_mfma_f32_16x16x32_bf16 v[24:27], a[104:107], a[64:67], v[24:27]
	v_mfma_f32_16x16x32_bf16 v[20:23], a[108:111], a[64:67], v[20:23]
	v_mfma_f32_16x16x32_bf16 a[150:153], a[112:115], a[64:67], a[150:153]
	v_mfma_f32_16x16x32_bf16 v[12:15], a[116:119], a[64:67], v[8:11]
	v_mfma_f32_16x16x32_bf16 v[8:11], a[120:123], a[64:67], v[236:239]
	v_accvgpr_mov_b32 a120, a158
	v_accvgpr_mov_b32 a121, a159
	v_accvgpr_mov_b32 a122, a160
	v_mfma_f32_16x16x32_bf16 v[4:7], a[124:127], a[64:67], v[4:7]
	v_accvgpr_mov_b32 a123, a161
	v_accvgpr_mov_b32 a64, a154
	v_accvgpr_mov_b32 a65, a155
	v_accvgpr_mov_b32 a66, a156
	v_accvgpr_mov_b32 a67, a157
	v_mfma_f32_16x16x32_bf16 v[244:247], a[32:35], a[28:31], v[0:3]
	v_mfma_f32_16x16x32_bf16 a[130:133], a[36:39], a[28:31], a[130:133]
	v_mfma_f32_16x16x32_bf16 a[158:161], a[40:43], a[28:31], a[120:123]
	v_mfma_f32_16x16x32_bf16 a[134:137], a[44:47], a[28:31], a[134:137]
	v_mfma_f32_16x16x32_bf16 a[64:67], a[48:51], a[28:31], a[64:67]
	v_mfma_f32_16x16x32_bf16 a[138:141], a[52:55], a[28:31], a[138:141]
	v_mfma_f32_16x16x32_bf16 a[142:145], a[56:59], a[28:31], a[142:145]
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_16x16x32_bf16 a[146:149], a[60:63], a[28:31], a[146:149]
	v_mfma_f32_16x16x32_bf16 v[224:227], a[32:35], a[24:27], v[224:227]
	v_mfma_f32_16x16x32_bf16 v[220:223], a[36:39], a[24:27], v[220:223]
	v_mfma_f32_16x16x32_bf16 v[216:219], a[40:43], a[24:27], v[216:219]
	v_mfma_f32_16x16x32_bf16 v[212:215], a[44:47], a[24:27], v[212:215]
	v_mfma_f32_16x16x32_bf16 v[208:211], a[48:51], a[24:27], v[208:211]
	v_mfma_f32_16x16x32_bf16 v[204:207], a[52:55], a[24:27], v[204:207]
	v_mfma_f32_16x16x32_bf16 v[200:203], a[56:59], a[24:27], v[200:203]
	v_mfma_f32_16x16x32_bf16 v[196:199], a[60:63], a[24:27], v[196:199]
	v_mfma_f32_16x16x32_bf16 v[192:195], a[32:35], a[20:23], v[192:195]
	v_mfma_f32_16x16x32_bf16 v[188:191], a[36:39], a[20:23], v[188:191]
	v_mfma_f32_16x16x32_bf16 v[184:187], a[40:43], a[20:23], v[184:187]
	v_mfma_f32_16x16x32_bf16 v[180:183], a[44:47], a[20:23], v[180:183]
	v_mfma_f32_16x16x32_bf16 v[176:179], a[48:51], a[20:23], v[176:179]
	v_mfma_f32_16x16x32_bf16 v[172:175], a[52:55], a[20:23], v[172:175]
	v_mfma_f32_16x16x32_bf16 v[168:171], a[56:59], a[20:23], v[168:171]
	v_mfma_f32_16x16x32_bf16 v[164:167], a[60:63], a[20:23], v[164:167]
	v_mfma_f32_16x16x32_bf16 v[160:163], a[32:35], a[16:19], v[160:163]
	v_mfma_f32_16x16x32_bf16 v[156:159], a[36:39], a[16:19], v[156:159]
	v_mfma_f32_16x16x32_bf16 v[152:155], a[40:43], a[16:19], v[152:155]
	v_mfma_f32_16x16x32_bf16 v[148:151], a[44:47], a[16:19], v[148:151]
	v_mfma_f32_16x16x32_bf16 v[144:147], a[48:51], a[16:19], v[144:147]
	v_mfma_f32_16x16x32_bf16 v[140:143], a[52:55], a[16:19], v[140:143]
	v_mfma_f32_16x16x32_bf16 v[136:139], a[56:59], a[16:19], v[136:139]
	v_mfma_f32_16x16x32_bf16 v[132:135], a[60:63], a[16:19], v[132:135]
	v_mfma_f32_16x16x32_bf16 v[128:131], a[32:35], a[12:15], v[128:131]
	v_mfma_f32_16x16x32_bf16 v[124:127], a[36:39], a[12:15], v[124:127]
	v_mfma_f32_16x16x32_bf16 v[120:123], a[40:43], a[12:15], v[120:123]
	v_mfma_f32_16x16x32_bf16 v[116:119], a[44:47], a[12:15], v[116:119]
	v_mfma_f32_16x16x32_bf16 v[112:115], a[48:51], a[12:15], v[112:115]
	v_mfma_f32_16x16x32_bf16 v[108:111], a[52:55], a[12:15], v[108:111]
	v_mfma_f32_16x16x32_bf16 v[104:107], a[56:59], a[12:15], v[104:107]
	v_mfma_f32_16x16x32_bf16 v[100:103], a[60:63], a[12:15], v[100:103]
	v_mfma_f32_16x16x32_bf16 v[96:99], a[32:35], a[8:11], v[96:99]
	v_mfma_f32_16x16x32_bf16 v[92:95], a[36:39], a[8:11], v[92:95]
	v_mfma_f32_16x16x32_bf16 v[88:91], a[40:43], a[8:11], v[88:91]
	v_mfma_f32_16x16x32_bf16 v[84:87], a[44:47], a[8:11], v[84:87]
	v_mfma_f32_16x16x32_bf16 v[80:83], a[48:51], a[8:11], v[80:83]
	v_mfma_f32_16x16x32_bf16 v[76:79], a[52:55], a[8:11], v[76:79]
	v_mfma_f32_16x16x32_bf16 v[72:75], a[56:59], a[8:11], v[72:75]
	v_mfma_f32_16x16x32_bf16 v[68:71], a[60:63], a[8:11], v[68:71]
	v_mfma_f32_16x16x32_bf16 v[64:67], a[32:35], a[4:7], v[64:67]
	v_mfma_f32_16x16x32_bf16 v[56:59], a[36:39], a[4:7], v[56:59]
	v_mfma_f32_16x16x32_bf16 v[52:55], a[40:43], a[4:7], v[52:55]
	v_mfma_f32_16x16x32_bf16 v[48:51], a[44:47], a[4:7], v[48:51]
	v_mfma_f32_16x16x32_bf16 v[44:47], a[48:51], a[4:7], v[44:47]
	v_mfma_f32_16x16x32_bf16 v[40:43], a[52:55], a[4:7], v[40:43]
	v_mfma_f32_16x16x32_bf16 v[60:63], a[56:59], a[4:7], v[60:63]
	v_mfma_f32_16x16x32_bf16 v[36:39], a[60:63], a[4:7], v[36:39]
	v_mfma_f32_16x16x32_bf16 v[32:35], a[32:35], a[0:3], v[32:35]
	v_mfma_f32_16x16x32_bf16 v[28:31], a[36:39], a[0:3], v[28:31]
	v_mfma_f32_16x16x32_bf16 v[24:27], a[40:43], a[0:3], v[24:27]
	v_mfma_f32_16x16x32_bf16 v[20:23], a[44:47], a[0:3], v[20:23]
	v_mfma_f32_16x16x32_bf16 a[150:153], a[48:51], a[0:3], a[150:153]
	v_mfma_f32_16x16x32_bf16 v[12:15], a[52:55], a[0:3], v[12:15]
	v_mfma_f32_16x16x32_bf16 v[236:239], a[56:59], a[0:3], v[8:11]
	v_mfma_f32_16x16x32_bf16 v[4:7], a[60:63], a[0:3], v[4:7]
	s_cbranch_scc1 .LBB0_2
; %bb.3:                                ; %Flow
	s_nop 0
	v_mov_b32_e32 v9, v16
	v_accvgpr_mov_b32 a120, a158
	v_accvgpr_mov_b32 a121, a159
	v_accvgpr_mov_b32 a122, a160
	v_accvgpr_mov_b32 a123, a161
	v_mov_b64_e32 v[252:253], v[238:239]
	v_mov_b64_e32 v[250:251], v[236:237]
	v_accvgpr_read_b32 v235, a145
	v_accvgpr_read_b32 v234, a144
	v_accvgpr_read_b32 v233, a143
	v_accvgpr_read_b32 v232, a142
	v_accvgpr_mov_b32 a116, a138
	v_accvgpr_mov_b32 a117, a139
	v_accvgpr_mov_b32 a118, a140
	v_accvgpr_mov_b32 a119, a141
	v_accvgpr_read_b32 v239, a67
	v_accvgpr_read_b32 v238, a66
	v_accvgpr_read_b32 v237, a65
	v_accvgpr_read_b32 v236, a64
	v_accvgpr_mov_b32 a141, a133
	v_accvgpr_mov_b32 a140, a132
	v_accvgpr_mov_b32 a139, a131
	v_accvgpr_mov_b32 a138, a130
	v_accvgpr_mov_b32 a124, a134
	v_accvgpr_mov_b32 a125, a135
	v_accvgpr_mov_b32 a126, a136
	v_accvgpr_mov_b32 a127, a137
	v_accvgpr_mov_b32 a130, a146
	v_accvgpr_mov_b32 a131, a147
	v_accvgpr_mov_b32 a132, a148
	v_accvgpr_mov_b32 a133, a149
	v_accvgpr_read_b32 v8, a129
	s_branch .LBB0_5
.LBB0_4:
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v3, v7
	v_mov_b32_e32 v2, v7
	v_mov_b32_e32 v1, v7
	v_mov_b32_e32 v0, v7
	v_mov_b32_e32 v6, v7
	v_mov_b32_e32 v5, v7
	v_mov_b32_e32 v4, v7
	v_mov_b32_e32 v253, v7
	v_mov_b32_e32 v252, v7
	v_mov_b32_e32 v251, v7
	v_mov_b32_e32 v250, v7
	v_mov_b32_e32 v15, v7
	v_mov_b32_e32 v14, v7
	v_mov_b32_e32 v13, v7
	v_mov_b32_e32 v12, v7
	v_accvgpr_write_b32 a153, v7
	v_accvgpr_write_b32 a152, v7
	v_accvgpr_write_b32 a151, v7
	v_accvgpr_write_b32 a150, v7
	v_mov_b32_e32 v23, v7
	v_mov_b32_e32 v22, v7
	v_mov_b32_e32 v21, v7
	v_mov_b32_e32 v20, v7
	v_mov_b32_e32 v27, v7
	v_mov_b32_e32 v26, v7
	v_mov_b32_e32 v25, v7
	v_mov_b32_e32 v24, v7
	v_mov_b32_e32 v31, v7
	v_mov_b32_e32 v30, v7
	v_mov_b32_e32 v29, v7
	v_mov_b32_e32 v28, v7
	v_mov_b32_e32 v35, v7
	v_mov_b32_e32 v34, v7
	v_mov_b32_e32 v33, v7
	v_mov_b32_e32 v32, v7
	v_mov_b32_e32 v39, v7
	v_mov_b32_e32 v38, v7
	v_mov_b32_e32 v37, v7
	v_mov_b32_e32 v36, v7
	v_mov_b32_e32 v63, v7
	v_mov_b32_e32 v62, v7
	v_mov_b32_e32 v61, v7
	v_mov_b32_e32 v60, v7
	v_mov_b32_e32 v43, v7
	v_mov_b32_e32 v42, v7
	v_mov_b32_e32 v41, v7
	v_mov_b32_e32 v40, v7
	v_mov_b32_e32 v47, v7
	v_mov_b32_e32 v46, v7
	v_mov_b32_e32 v45, v7
	v_mov_b32_e32 v44, v7
	v_mov_b32_e32 v51, v7
	v_mov_b32_e32 v50, v7
	v_mov_b32_e32 v49, v7
	v_mov_b32_e32 v48, v7
	v_mov_b32_e32 v55, v7
	v_mov_b32_e32 v54, v7
	v_mov_b32_e32 v53, v7
	v_mov_b32_e32 v52, v7
	v_mov_b32_e32 v59, v7
	v_mov_b32_e32 v58, v7
	v_mov_b32_e32 v57, v7
	v_mov_b32_e32 v56, v7
	v_mov_b32_e32 v67, v7
	v_mov_b32_e32 v66, v7
	v_mov_b32_e32 v65, v7
	v_mov_b32_e32 v64, v7
	v_mov_b32_e32 v71, v7
	v_mov_b32_e32 v70, v7
	v_mov_b32_e32 v69, v7
	v_mov_b32_e32 v68, v7
	v_mov_b32_e32 v75, v7
	v_mov_b32_e32 v74, v7
	v_mov_b32_e32 v73, v7
	v_mov_b32_e32 v72, v7
	v_mov_b32_e32 v79, v7
	v_mov_b32_e32 v78, v7
	v_mov_b32_e32 v77, v7
	v_mov_b32_e32 v76, v7
	v_mov_b32_e32 v83, v7
	v_mov_b32_e32 v82, v7
	v_mov_b32_e32 v81, v7
	v_mov_b32_e32 v80, v7
	v_mov_b32_e32 v87, v7
	v_mov_b32_e32 v86, v7
	v_mov_b32_e32 v85, v7
	v_mov_b32_e32 v84, v7
	v_mov_b32_e32 v91, v7
	v_mov_b32_e32 v90, v7
	v_mov_b32_e32 v89, v7
	v_mov_b32_e32 v88, v7
	v_mov_b32_e32 v95, v7
	v_mov_b32_e32 v94, v7
	v_mov_b32_e32 v93, v7
	v_mov_b32_e32 v92, v7
	v_mov_b32_e32 v99, v7
	v_mov_b32_e32 v98, v7
	v_mov_b32_e32 v97, v7
	v_mov_b32_e32 v96, v7
	v_mov_b32_e32 v103, v7
	v_mov_b32_e32 v102, v7
	v_mov_b32_e32 v101, v7
	v_mov_b32_e32 v100, v7
	v_mov_b32_e32 v107, v7
	v_mov_b32_e32 v106, v7
	v_mov_b32_e32 v105, v7
	v_mov_b32_e32 v104, v7
	v_mov_b32_e32 v111, v7
	v_mov_b32_e32 v110, v7
	v_mov_b32_e32 v109, v7
	v_mov_b32_e32 v108, v7
	v_mov_b32_e32 v115, v7
	v_mov_b32_e32 v114, v7
	v_mov_b32_e32 v113, v7
	v_mov_b32_e32 v112, v7
	v_mov_b32_e32 v119, v7
	v_mov_b32_e32 v118, v7
	v_mov_b32_e32 v117, v7
	v_mov_b32_e32 v116, v7
	v_mov_b32_e32 v123, v7
	v_mov_b32_e32 v122, v7
	v_mov_b32_e32 v121, v7
	v_mov_b32_e32 v120, v7
	v_mov_b32_e32 v127, v7
	v_mov_b32_e32 v126, v7
	v_mov_b32_e32 v125, v7
	v_mov_b32_e32 v124, v7
	v_mov_b32_e32 v131, v7
	v_mov_b32_e32 v130, v7
	v_mov_b32_e32 v129, v7
	v_mov_b32_e32 v128, v7
	v_mov_b32_e32 v135, v7
	v_mov_b32_e32 v134, v7
	v_mov_b32_e32 v133, v7
	v_mov_b32_e32 v132, v7
	v_mov_b32_e32 v139, v7
	v_mov_b32_e32 v138, v7
	v_mov_b32_e32 v137, v7
	v_mov_b32_e32 v136, v7
	v_mov_b32_e32 v143, v7
	v_mov_b32_e32 v142, v7
	v_mov_b32_e32 v141, v7
	v_mov_b32_e32 v140, v7
	v_mov_b32_e32 v147, v7
	v_mov_b32_e32 v146, v7
	v_mov_b32_e32 v145, v7
	v_mov_b32_e32 v144, v7
	v_mov_b32_e32 v151, v7
	v_mov_b32_e32 v150, v7
	v_mov_b32_e32 v149, v7
	v_mov_b32_e32 v148, v7
	v_mov_b32_e32 v155, v7
	v_mov_b32_e32 v154, v7
	v_mov_b32_e32 v153, v7
	v_mov_b32_e32 v152, v7
	v_mov_b32_e32 v159, v7
	v_mov_b32_e32 v158, v7
	v_mov_b32_e32 v157, v7
	v_mov_b32_e32 v156, v7
	v_mov_b32_e32 v163, v7
	v_mov_b32_e32 v162, v7
	v_mov_b32_e32 v161, v7
	v_mov_b32_e32 v160, v7
	v_mov_b32_e32 v167, v7
	v_mov_b32_e32 v166, v7
	v_mov_b32_e32 v165, v7
	v_mov_b32_e32 v164, v7
	v_mov_b32_e32 v171, v7
	v_mov_b32_e32 v170, v7
	v_mov_b32_e32 v169, v7
	v_mov_b32_e32 v168, v7
	v_mov_b32_e32 v175, v7
	v_mov_b32_e32 v174, v7
	v_mov_b32_e32 v173, v7
	v_mov_b32_e32 v172, v7
	v_mov_b32_e32 v179, v7
	v_mov_b32_e32 v178, v7
	v_mov_b32_e32 v177, v7
	v_mov_b32_e32 v176, v7
	v_mov_b32_e32 v183, v7
	v_mov_b32_e32 v182, v7
	v_mov_b32_e32 v181, v7
	v_mov_b32_e32 v180, v7
	v_mov_b32_e32 v187, v7
	v_mov_b32_e32 v186, v7
	v_mov_b32_e32 v185, v7
	v_mov_b32_e32 v184, v7
	v_mov_b32_e32 v191, v7
	v_mov_b32_e32 v190, v7
	v_mov_b32_e32 v189, v7
	v_mov_b32_e32 v188, v7
	v_mov_b32_e32 v195, v7
	v_mov_b32_e32 v194, v7
	v_mov_b32_e32 v193, v7
	v_mov_b32_e32 v192, v7
	v_mov_b32_e32 v199, v7
	v_mov_b32_e32 v198, v7
	v_mov_b32_e32 v197, v7
	v_mov_b32_e32 v196, v7
	v_mov_b32_e32 v203, v7
	v_mov_b32_e32 v202, v7
	v_mov_b32_e32 v201, v7
	v_mov_b32_e32 v200, v7
	v_mov_b32_e32 v207, v7
	v_mov_b32_e32 v206, v7
	v_mov_b32_e32 v205, v7
	v_mov_b32_e32 v204, v7
	v_mov_b32_e32 v211, v7
	v_mov_b32_e32 v210, v7
	v_mov_b32_e32 v209, v7
	v_mov_b32_e32 v208, v7
	v_mov_b32_e32 v215, v7
	v_mov_b32_e32 v214, v7
	v_mov_b32_e32 v213, v7
	v_mov_b32_e32 v212, v7
	v_mov_b32_e32 v219, v7
	v_mov_b32_e32 v218, v7
	v_mov_b32_e32 v217, v7
	v_mov_b32_e32 v216, v7
	v_mov_b32_e32 v223, v7
	v_mov_b32_e32 v222, v7
	v_mov_b32_e32 v221, v7
	v_mov_b32_e32 v220, v7
	v_mov_b32_e32 v227, v7
	v_mov_b32_e32 v226, v7
	v_mov_b32_e32 v225, v7
	v_mov_b32_e32 v224, v7
	v_accvgpr_write_b32 a133, v7
	v_accvgpr_write_b32 a132, v7
	v_accvgpr_write_b32 a131, v7
	v_accvgpr_write_b32 a130, v7
	v_mov_b32_e32 v235, v7
	v_mov_b32_e32 v234, v7
	v_mov_b32_e32 v233, v7
	v_mov_b32_e32 v232, v7
	v_accvgpr_write_b32 a119, v7
	v_accvgpr_write_b32 a118, v7
	v_accvgpr_write_b32 a117, v7
	v_accvgpr_write_b32 a116, v7
	v_mov_b32_e32 v239, v7
	v_mov_b32_e32 v238, v7
	v_mov_b32_e32 v237, v7
	v_mov_b32_e32 v236, v7
	v_accvgpr_write_b32 a127, v7
	v_accvgpr_write_b32 a126, v7
	v_accvgpr_write_b32 a125, v7
	v_accvgpr_write_b32 a124, v7
	v_accvgpr_write_b32 a123, v3
	v_accvgpr_write_b32 a122, v2
	v_accvgpr_write_b32 a121, v1
	v_accvgpr_write_b32 a120, v0
	v_accvgpr_write_b32 a141, v7
	v_accvgpr_write_b32 a140, v7
	v_accvgpr_write_b32 a139, v7
	v_accvgpr_write_b32 a138, v7
	v_mov_b32_e32 v247, v7
	v_mov_b32_e32 v246, v7
	v_mov_b32_e32 v245, v7
	v_mov_b32_e32 v244, v7
.LBB0_5:                                ; %Flow260
	s_lshr_b32 s0, s7, 6
	s_and_b64 s[2:3], vcc, exec
	s_cselect_b32 s1, 1, 0
	v_mov_b64_e32 v[242:243], v[234:235]
	v_mov_b64_e32 v[240:241], v[232:233]
	s_cmp_lg_u32 s1, 1
	; wait_asyncmark(0)
	s_waitcnt vmcnt(0)
	s_barrier
	s_cbranch_scc1 .LBB0_7
; %bb.6:
	s_lshl_b32 s1, s6, 7
	s_and_b32 s1, s1, 0x80
	s_add_i32 s1, s1, s17
	v_add_u32_e32 v8, s1, v8
	v_accvgpr_read_b32 v0, a68
	v_accvgpr_read_b32 v1, a69
	v_add3_u32 v8, v8, v1, v0
	ds_read_b128 a[80:83], v8 offset:17728
	ds_read_b128 a[84:87], v8 offset:17664
	v_accvgpr_write_b32 a134, v250
	v_accvgpr_write_b32 a135, v251
	v_accvgpr_write_b32 a136, v252
	v_accvgpr_write_b32 a137, v253
	ds_read_b128 v[248:251], v8 offset:17472
	ds_read_b128 v[252:255], v8 offset:17408
	ds_read_b128 a[8:11], v8 offset:17216
	ds_read_b128 a[12:15], v8 offset:17152
	ds_read_b128 a[16:19], v8 offset:16960
	ds_read_b128 a[20:23], v8 offset:16896
	ds_read_b128 a[24:27], v8 offset:832
	ds_read_b128 a[28:31], v8 offset:768
	ds_read_b128 a[32:35], v8 offset:576
	ds_read_b128 a[36:39], v8 offset:512
	ds_read_b128 a[40:43], v8 offset:320
	ds_read_b128 a[44:47], v8 offset:256
	ds_read_b128 a[48:51], v8 offset:64
	ds_read_b128 a[52:55], v8
	v_mov_b32_e32 v9, v16
	v_add_u32_e32 v8, s16, v1
	v_and_b32_e32 v9, 0xb0, v9
	v_add3_u32 v8, v8, v9, v0
	ds_read_b128 a[0:3], v8 offset:17728
	ds_read_b128 a[4:7], v8 offset:17664
	ds_read_b128 a[64:67], v8 offset:17472
	ds_read_b128 a[72:75], v8 offset:17408
	ds_read_b128 v[232:235], v8 offset:17216
	ds_read_b128 a[88:91], v8 offset:17152
	ds_read_b128 a[92:95], v8 offset:16960
	ds_read_b128 a[96:99], v8 offset:16896
	ds_read_b128 a[100:103], v8 offset:832
	ds_read_b128 a[104:107], v8 offset:768
	ds_read_b128 a[108:111], v8 offset:576
	ds_read_b128 a[112:115], v8 offset:512
	ds_read_b128 a[56:59], v8 offset:320
	ds_read_b128 a[60:63], v8 offset:256
	ds_read_b128 a[68:71], v8 offset:64
	ds_read_b128 a[76:79], v8
	s_waitcnt lgkmcnt(12)
	v_mfma_f32_16x16x32_bf16 v[64:67], a[52:55], a[72:75], v[64:67]
	v_accvgpr_read_b32 v8, a134
	v_accvgpr_read_b32 v9, a135
	v_accvgpr_read_b32 v10, a136
	v_mfma_f32_16x16x32_bf16 v[56:59], a[44:47], a[72:75], v[56:59]
	v_accvgpr_read_b32 v11, a137
	v_mfma_f32_16x16x32_bf16 v[52:55], a[36:39], a[72:75], v[52:55]
	v_mfma_f32_16x16x32_bf16 v[48:51], a[28:31], a[72:75], v[48:51]
	v_mfma_f32_16x16x32_bf16 v[44:47], a[20:23], a[72:75], v[44:47]
	v_mfma_f32_16x16x32_bf16 v[40:43], a[12:15], a[72:75], v[40:43]
	v_mfma_f32_16x16x32_bf16 v[60:63], v[252:255], a[72:75], v[60:63]
	v_mfma_f32_16x16x32_bf16 v[36:39], a[84:87], a[72:75], v[36:39]
	v_accvgpr_write_b32 a72, v240
	v_accvgpr_write_b32 a73, v241
	v_accvgpr_write_b32 a74, v242
	s_waitcnt lgkmcnt(10)
	v_mfma_f32_16x16x32_bf16 v[96:99], a[52:55], a[88:91], v[96:99]
	v_accvgpr_write_b32 a75, v243
	v_mfma_f32_16x16x32_bf16 v[92:95], a[44:47], a[88:91], v[92:95]
	v_mfma_f32_16x16x32_bf16 v[88:91], a[36:39], a[88:91], v[88:91]
	v_mfma_f32_16x16x32_bf16 v[84:87], a[28:31], a[88:91], v[84:87]
	v_mfma_f32_16x16x32_bf16 v[80:83], a[20:23], a[88:91], v[80:83]
	v_mfma_f32_16x16x32_bf16 v[76:79], a[12:15], a[88:91], v[76:79]
	v_mfma_f32_16x16x32_bf16 v[72:75], v[252:255], a[88:91], v[72:75]
	v_mfma_f32_16x16x32_bf16 v[68:71], a[84:87], a[88:91], v[68:71]
	s_waitcnt lgkmcnt(0)
	v_mfma_f32_16x16x32_bf16 v[0:3], a[52:55], a[76:79], v[244:247]
	v_mfma_f32_16x16x32_bf16 v[64:67], a[48:51], a[64:67], v[64:67]
	v_mfma_f32_16x16x32_bf16 v[56:59], a[40:43], a[64:67], v[56:59]
	v_mfma_f32_16x16x32_bf16 v[52:55], a[32:35], a[64:67], v[52:55]
	v_mfma_f32_16x16x32_bf16 v[48:51], a[24:27], a[64:67], v[48:51]
	v_mfma_f32_16x16x32_bf16 v[44:47], a[16:19], a[64:67], v[44:47]
	v_mfma_f32_16x16x32_bf16 v[40:43], a[8:11], a[64:67], v[40:43]
	v_mfma_f32_16x16x32_bf16 v[60:63], v[248:251], a[64:67], v[60:63]
	v_mfma_f32_16x16x32_bf16 v[36:39], a[80:83], a[64:67], v[36:39]
	v_accvgpr_mov_b32 a64, a130
	v_accvgpr_mov_b32 a65, a131
	v_accvgpr_mov_b32 a66, a132
	v_accvgpr_mov_b32 a67, a133
	v_mfma_f32_16x16x32_bf16 a[72:75], v[252:255], a[76:79], a[72:75]
	s_nop 0
	v_mfma_f32_16x16x32_bf16 a[64:67], a[84:87], a[76:79], a[64:67]
	v_mfma_f32_16x16x32_bf16 v[96:99], a[48:51], v[232:235], v[96:99]
	v_mfma_f32_16x16x32_bf16 v[92:95], a[40:43], v[232:235], v[92:95]
	v_mfma_f32_16x16x32_bf16 v[88:91], a[32:35], v[232:235], v[88:91]
	v_mfma_f32_16x16x32_bf16 v[84:87], a[24:27], v[232:235], v[84:87]
	v_mfma_f32_16x16x32_bf16 v[80:83], a[16:19], v[232:235], v[80:83]
	v_mfma_f32_16x16x32_bf16 v[76:79], a[8:11], v[232:235], v[76:79]
	v_mfma_f32_16x16x32_bf16 v[72:75], v[248:251], v[232:235], v[72:75]
	v_mfma_f32_16x16x32_bf16 v[68:71], a[80:83], v[232:235], v[68:71]
	v_mfma_f32_16x16x32_bf16 v[232:235], a[20:23], a[76:79], v[236:239]
	v_mfma_f32_16x16x32_bf16 v[244:247], a[48:51], a[68:71], v[0:3]
	s_nop 2
	v_accvgpr_read_b32 v0, a124
	v_accvgpr_read_b32 v1, a125
	v_accvgpr_read_b32 v2, a126
	v_accvgpr_read_b32 v3, a127
	v_mfma_f32_16x16x32_bf16 a[138:141], a[44:47], a[76:79], a[138:141]
	v_mfma_f32_16x16x32_bf16 a[130:133], a[80:83], a[68:71], a[64:67]
	v_mfma_f32_16x16x32_bf16 a[64:67], v[248:251], a[68:71], a[72:75]
	s_nop 2
	v_accvgpr_mov_b32 a72, a116
	v_accvgpr_mov_b32 a73, a117
	v_accvgpr_mov_b32 a74, a118
	v_accvgpr_mov_b32 a75, a119
	v_mfma_f32_16x16x32_bf16 v[228:231], a[28:31], a[76:79], v[0:3]
	s_nop 2
	v_accvgpr_read_b32 v0, a120
	v_accvgpr_read_b32 v1, a121
	v_accvgpr_read_b32 v2, a122
	v_accvgpr_read_b32 v3, a123
	v_mfma_f32_16x16x32_bf16 v[200:203], v[252:255], a[60:63], v[200:203]
	v_mfma_f32_16x16x32_bf16 v[196:199], a[84:87], a[60:63], v[196:199]
	v_mfma_f32_16x16x32_bf16 v[192:195], a[52:55], a[112:115], v[192:195]
	v_mfma_f32_16x16x32_bf16 v[188:191], a[44:47], a[112:115], v[188:191]
	v_mfma_f32_16x16x32_bf16 v[184:187], a[36:39], a[112:115], v[184:187]
	v_mfma_f32_16x16x32_bf16 v[180:183], a[28:31], a[112:115], v[180:183]
	v_mfma_f32_16x16x32_bf16 v[176:179], a[20:23], a[112:115], v[176:179]
	v_mfma_f32_16x16x32_bf16 v[172:175], a[12:15], a[112:115], v[172:175]
	v_mfma_f32_16x16x32_bf16 v[168:171], v[252:255], a[112:115], v[168:171]
	v_mfma_f32_16x16x32_bf16 v[164:167], a[84:87], a[112:115], v[164:167]
	v_mfma_f32_16x16x32_bf16 v[160:163], a[52:55], a[104:107], v[160:163]
	v_mfma_f32_16x16x32_bf16 v[156:159], a[44:47], a[104:107], v[156:159]
	v_mfma_f32_16x16x32_bf16 v[152:155], a[36:39], a[104:107], v[152:155]
	v_mfma_f32_16x16x32_bf16 v[148:151], a[28:31], a[104:107], v[148:151]
	v_mfma_f32_16x16x32_bf16 v[144:147], a[20:23], a[104:107], v[144:147]
	v_mfma_f32_16x16x32_bf16 v[140:143], a[12:15], a[104:107], v[140:143]
	v_mfma_f32_16x16x32_bf16 v[136:139], v[252:255], a[104:107], v[136:139]
	v_mfma_f32_16x16x32_bf16 v[132:135], a[84:87], a[104:107], v[132:135]
	v_mfma_f32_16x16x32_bf16 v[128:131], a[52:55], a[96:99], v[128:131]
	v_mfma_f32_16x16x32_bf16 v[124:127], a[44:47], a[96:99], v[124:127]
	v_mfma_f32_16x16x32_bf16 v[120:123], a[36:39], a[96:99], v[120:123]
	v_mfma_f32_16x16x32_bf16 v[116:119], a[28:31], a[96:99], v[116:119]
	v_mfma_f32_16x16x32_bf16 v[112:115], a[20:23], a[96:99], v[112:115]
	v_mfma_f32_16x16x32_bf16 v[108:111], a[12:15], a[96:99], v[108:111]
	v_mfma_f32_16x16x32_bf16 v[104:107], v[252:255], a[96:99], v[104:107]
	v_mfma_f32_16x16x32_bf16 v[100:103], a[84:87], a[96:99], v[100:103]
	v_mfma_f32_16x16x32_bf16 a[72:75], a[12:15], a[76:79], a[72:75]
	v_mfma_f32_16x16x32_bf16 v[240:243], a[16:19], a[68:71], v[232:235]
	v_mfma_f32_16x16x32_bf16 v[232:235], a[36:39], a[76:79], v[0:3]
	v_mfma_f32_16x16x32_bf16 v[204:207], a[12:15], a[60:63], v[204:207]
	v_mfma_f32_16x16x32_bf16 v[208:211], a[20:23], a[60:63], v[208:211]
	v_mfma_f32_16x16x32_bf16 v[212:215], a[28:31], a[60:63], v[212:215]
	v_mfma_f32_16x16x32_bf16 v[216:219], a[36:39], a[60:63], v[216:219]
	v_mfma_f32_16x16x32_bf16 v[220:223], a[44:47], a[60:63], v[220:223]
	v_mfma_f32_16x16x32_bf16 v[224:227], a[52:55], a[60:63], v[224:227]
	v_mfma_f32_16x16x32_bf16 v[32:35], a[52:55], a[4:7], v[32:35]
	v_mfma_f32_16x16x32_bf16 v[28:31], a[44:47], a[4:7], v[28:31]
	v_mfma_f32_16x16x32_bf16 v[24:27], a[36:39], a[4:7], v[24:27]
	v_mfma_f32_16x16x32_bf16 v[20:23], a[28:31], a[4:7], v[20:23]
	v_mfma_f32_16x16x32_bf16 a[150:153], a[20:23], a[4:7], a[150:153]
	v_mfma_f32_16x16x32_bf16 v[12:15], a[12:15], a[4:7], v[12:15]
	v_mfma_f32_16x16x32_bf16 v[8:11], v[252:255], a[4:7], v[8:11]
	v_mfma_f32_16x16x32_bf16 v[4:7], a[84:87], a[4:7], v[4:7]
	v_mfma_f32_16x16x32_bf16 a[138:141], a[40:43], a[68:71], a[138:141]
	v_mfma_f32_16x16x32_bf16 v[200:203], v[248:251], a[56:59], v[200:203]
	v_mfma_f32_16x16x32_bf16 v[196:199], a[80:83], a[56:59], v[196:199]
	v_mfma_f32_16x16x32_bf16 v[192:195], a[48:51], a[108:111], v[192:195]
	v_mfma_f32_16x16x32_bf16 v[188:191], a[40:43], a[108:111], v[188:191]
	v_mfma_f32_16x16x32_bf16 v[184:187], a[32:35], a[108:111], v[184:187]
	v_mfma_f32_16x16x32_bf16 v[180:183], a[24:27], a[108:111], v[180:183]
	v_mfma_f32_16x16x32_bf16 v[176:179], a[16:19], a[108:111], v[176:179]
	v_mfma_f32_16x16x32_bf16 v[172:175], a[8:11], a[108:111], v[172:175]
	v_mfma_f32_16x16x32_bf16 v[168:171], v[248:251], a[108:111], v[168:171]
	v_mfma_f32_16x16x32_bf16 v[164:167], a[80:83], a[108:111], v[164:167]
	v_mfma_f32_16x16x32_bf16 v[160:163], a[48:51], a[100:103], v[160:163]
	v_mfma_f32_16x16x32_bf16 v[156:159], a[40:43], a[100:103], v[156:159]
	v_mfma_f32_16x16x32_bf16 v[152:155], a[32:35], a[100:103], v[152:155]
	v_mfma_f32_16x16x32_bf16 v[148:151], a[24:27], a[100:103], v[148:151]
	v_mfma_f32_16x16x32_bf16 v[144:147], a[16:19], a[100:103], v[144:147]
	v_mfma_f32_16x16x32_bf16 v[140:143], a[8:11], a[100:103], v[140:143]
	v_mfma_f32_16x16x32_bf16 v[136:139], v[248:251], a[100:103], v[136:139]
	v_mfma_f32_16x16x32_bf16 v[132:135], a[80:83], a[100:103], v[132:135]
	v_mfma_f32_16x16x32_bf16 v[128:131], a[48:51], a[92:95], v[128:131]
	v_mfma_f32_16x16x32_bf16 v[124:127], a[40:43], a[92:95], v[124:127]
	v_mfma_f32_16x16x32_bf16 v[120:123], a[32:35], a[92:95], v[120:123]
	v_mfma_f32_16x16x32_bf16 v[116:119], a[24:27], a[92:95], v[116:119]
	v_mfma_f32_16x16x32_bf16 v[112:115], a[16:19], a[92:95], v[112:115]
	v_mfma_f32_16x16x32_bf16 v[108:111], a[8:11], a[92:95], v[108:111]
	v_mfma_f32_16x16x32_bf16 v[104:107], v[248:251], a[92:95], v[104:107]
	v_mfma_f32_16x16x32_bf16 v[100:103], a[80:83], a[92:95], v[100:103]
	v_mfma_f32_16x16x32_bf16 a[116:119], a[8:11], a[68:71], a[72:75]
	v_mfma_f32_16x16x32_bf16 v[236:239], a[24:27], a[68:71], v[228:231]
	v_mfma_f32_16x16x32_bf16 v[0:3], a[32:35], a[68:71], v[232:235]
	s_nop 1
	v_accvgpr_read_b32 v231, a139
	v_accvgpr_read_b32 v230, a138
	v_mfma_f32_16x16x32_bf16 v[204:207], a[8:11], a[56:59], v[204:207]
	v_accvgpr_read_b32 v233, a141
	v_accvgpr_read_b32 v232, a140
	v_mfma_f32_16x16x32_bf16 v[208:211], a[16:19], a[56:59], v[208:211]
	v_mfma_f32_16x16x32_bf16 v[212:215], a[24:27], a[56:59], v[212:215]
	v_mfma_f32_16x16x32_bf16 v[216:219], a[32:35], a[56:59], v[216:219]
	v_mfma_f32_16x16x32_bf16 v[220:223], a[40:43], a[56:59], v[220:223]
	v_mfma_f32_16x16x32_bf16 v[224:227], a[48:51], a[56:59], v[224:227]
	v_mfma_f32_16x16x32_bf16 v[32:35], a[48:51], a[0:3], v[32:35]
	v_mfma_f32_16x16x32_bf16 v[28:31], a[40:43], a[0:3], v[28:31]
	v_mfma_f32_16x16x32_bf16 v[24:27], a[32:35], a[0:3], v[24:27]
	v_mfma_f32_16x16x32_bf16 v[20:23], a[24:27], a[0:3], v[20:23]
	v_mfma_f32_16x16x32_bf16 a[150:153], a[16:19], a[0:3], a[150:153]
	v_mfma_f32_16x16x32_bf16 v[12:15], a[8:11], a[0:3], v[12:15]
	v_mfma_f32_16x16x32_bf16 v[250:253], v[248:251], a[0:3], v[8:11]
	v_mfma_f32_16x16x32_bf16 v[4:7], a[80:83], a[0:3], v[4:7]
	s_nop 1
	v_mov_b32_e32 v9, v16
	s_branch .LBB0_8
.LBB0_7:
	v_accvgpr_write_b32 a64, v240
	v_accvgpr_write_b32 a65, v241
	v_accvgpr_write_b32 a66, v242
	v_accvgpr_write_b32 a67, v243
	v_mov_b64_e32 v[242:243], v[238:239]
	v_mov_b64_e32 v[240:241], v[236:237]
	v_accvgpr_read_b32 v233, a141
	v_accvgpr_read_b32 v232, a140
	v_accvgpr_read_b32 v231, a139
	v_accvgpr_read_b32 v230, a138
	v_accvgpr_read_b32 v0, a120
	v_accvgpr_read_b32 v1, a121
	v_accvgpr_read_b32 v2, a122
	v_accvgpr_read_b32 v3, a123
	v_accvgpr_read_b32 v239, a127
	v_accvgpr_read_b32 v238, a126
	v_accvgpr_read_b32 v237, a125
	v_accvgpr_read_b32 v236, a124
.LBB0_8:                                ; %._crit_edge._crit_edge
	v_cvt_pk_bf16_f32 v230, v230, v231
	v_cvt_pk_bf16_f32 v231, v232, v233
	v_cvt_pk_bf16_f32 v232, v0, v1
	v_lshrrev_b32_e32 v0, 2, v9
	v_and_b32_e32 v8, 28, v0
	v_accvgpr_read_b32 v0, a116
	v_accvgpr_read_b32 v1, a117
	v_cvt_pk_bf16_f32 v235, v238, v239
	v_cvt_pk_bf16_f32 v238, v0, v1
	v_accvgpr_read_b32 v0, a64
	v_accvgpr_read_b32 v1, a65
	v_cvt_pk_bf16_f32 v233, v2, v3
	v_cvt_pk_bf16_f32 v234, v236, v237
	v_cvt_pk_bf16_f32 v236, v240, v241
	v_accvgpr_read_b32 v2, a118
	v_accvgpr_read_b32 v3, a119
	v_cvt_pk_bf16_f32 v240, v0, v1
	v_accvgpr_read_b32 v0, a130
	v_accvgpr_read_b32 v1, a131
	v_cvt_pk_bf16_f32 v237, v242, v243
	v_cvt_pk_bf16_f32 v239, v2, v3
	v_accvgpr_read_b32 v2, a66
	v_accvgpr_read_b32 v3, a67
	v_cvt_pk_bf16_f32 v242, v0, v1
	s_lshl_b32 s0, s0, 3
	v_accvgpr_read_b32 v0, a128
	v_cvt_pk_bf16_f32 v241, v2, v3
	v_accvgpr_read_b32 v2, a132
	v_accvgpr_read_b32 v3, a133
	v_and_or_b32 v0, s0, 16, v0
	s_mul_i32 s0, s14, s4
	v_cvt_pk_bf16_f32 v243, v2, v3
	v_or_b32_e32 v1, 0xe0, v0
	v_or_b32_e32 v2, 0xc0, v0
	v_or_b32_e32 v3, 0xa0, v0
	v_cvt_pk_bf16_f32 v220, v220, v221
	v_cvt_pk_bf16_f32 v221, v222, v223
	v_or_b32_e32 v222, 0x80, v0
	v_or_b32_e32 v223, 0x60, v0
	v_cvt_pk_bf16_f32 v216, v216, v217
	v_cvt_pk_bf16_f32 v217, v218, v219
	v_or_b32_e32 v218, 64, v0
	v_or_b32_e32 v219, 32, v0
	v_mul_lo_u32 v0, v0, s14
	s_add_i32 s0, s0, s5
	v_add_u32_e32 v249, s0, v0
	v_cvt_pk_bf16_f32 v228, v244, v245
	v_cvt_pk_bf16_f32 v229, v246, v247
	v_or_b32_e32 v247, 32, v8
	v_cvt_pk_bf16_f32 v224, v224, v225
	v_cvt_pk_bf16_f32 v225, v226, v227
	v_mul_lo_u32 v219, v219, s14
	v_mul_lo_u32 v218, v218, s14
	v_mul_lo_u32 v223, v223, s14
	v_mul_lo_u32 v222, v222, s14
	v_mul_lo_u32 v226, v3, s14
	v_mul_lo_u32 v227, v2, s14
	v_mul_lo_u32 v248, v1, s14
	v_cvt_pk_bf16_f32 v0, v4, v5
	s_and_b32 s13, s13, 0xffff
	s_mov_b32 s15, 0x27000
	s_mov_b32 s14, 0x7ffffffe
	v_add_lshl_u32 v4, v249, v8, 1
	v_or_b32_e32 v246, 64, v8
	buffer_store_dwordx2 v[228:229], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v247, 1
	v_or_b32_e32 v245, 0x60, v8
	buffer_store_dwordx2 v[230:231], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v246, 1
	v_or_b32_e32 v244, 0x80, v8
	buffer_store_dwordx2 v[232:233], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v245, 1
	v_or_b32_e32 v11, 0xa0, v8
	buffer_store_dwordx2 v[234:235], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v244, 1
	v_or_b32_e32 v10, 0xc0, v8
	buffer_store_dwordx2 v[236:237], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v11, 1
	v_or_b32_e32 v9, 0xe0, v8
	buffer_store_dwordx2 v[238:239], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v10, 1
	v_cvt_pk_bf16_f32 v212, v212, v213
	v_cvt_pk_bf16_f32 v213, v214, v215
	v_or_b32_e32 v214, s0, v8
	buffer_store_dwordx2 v[240:241], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v249, v9, 1
	v_add_u32_e32 v215, s0, v219
	buffer_store_dwordx2 v[242:243], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v219, 1
	buffer_store_dwordx2 v[224:225], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v247, 1
	buffer_store_dwordx2 v[220:221], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v246, 1
	buffer_store_dwordx2 v[216:217], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v245, 1
	v_cvt_pk_bf16_f32 v208, v208, v209
	v_cvt_pk_bf16_f32 v209, v210, v211
	buffer_store_dwordx2 v[212:213], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v244, 1
	v_cvt_pk_bf16_f32 v204, v204, v205
	v_cvt_pk_bf16_f32 v205, v206, v207
	buffer_store_dwordx2 v[208:209], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v11, 1
	v_cvt_pk_bf16_f32 v200, v200, v201
	v_cvt_pk_bf16_f32 v201, v202, v203
	buffer_store_dwordx2 v[204:205], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v10, 1
	v_cvt_pk_bf16_f32 v196, v196, v197
	v_cvt_pk_bf16_f32 v197, v198, v199
	buffer_store_dwordx2 v[200:201], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v215, v9, 1
	v_add_u32_e32 v210, s0, v218
	v_cvt_pk_bf16_f32 v192, v192, v193
	v_cvt_pk_bf16_f32 v193, v194, v195
	buffer_store_dwordx2 v[196:197], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v218, 1
	v_cvt_pk_bf16_f32 v188, v188, v189
	v_cvt_pk_bf16_f32 v189, v190, v191
	buffer_store_dwordx2 v[192:193], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v247, 1
	v_cvt_pk_bf16_f32 v184, v184, v185
	v_cvt_pk_bf16_f32 v185, v186, v187
	buffer_store_dwordx2 v[188:189], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v246, 1
	v_cvt_pk_bf16_f32 v180, v180, v181
	v_cvt_pk_bf16_f32 v181, v182, v183
	buffer_store_dwordx2 v[184:185], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v245, 1
	v_cvt_pk_bf16_f32 v176, v176, v177
	v_cvt_pk_bf16_f32 v177, v178, v179
	buffer_store_dwordx2 v[180:181], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v244, 1
	v_cvt_pk_bf16_f32 v172, v172, v173
	v_cvt_pk_bf16_f32 v173, v174, v175
	buffer_store_dwordx2 v[176:177], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v11, 1
	v_cvt_pk_bf16_f32 v168, v168, v169
	v_cvt_pk_bf16_f32 v169, v170, v171
	buffer_store_dwordx2 v[172:173], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v10, 1
	v_cvt_pk_bf16_f32 v164, v164, v165
	v_cvt_pk_bf16_f32 v165, v166, v167
	buffer_store_dwordx2 v[168:169], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v210, v9, 1
	v_add_u32_e32 v211, s0, v223
	v_cvt_pk_bf16_f32 v160, v160, v161
	v_cvt_pk_bf16_f32 v161, v162, v163
	buffer_store_dwordx2 v[164:165], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v223, 1
	v_cvt_pk_bf16_f32 v156, v156, v157
	v_cvt_pk_bf16_f32 v157, v158, v159
	buffer_store_dwordx2 v[160:161], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v247, 1
	v_cvt_pk_bf16_f32 v152, v152, v153
	v_cvt_pk_bf16_f32 v153, v154, v155
	buffer_store_dwordx2 v[156:157], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v246, 1
	v_cvt_pk_bf16_f32 v148, v148, v149
	v_cvt_pk_bf16_f32 v149, v150, v151
	buffer_store_dwordx2 v[152:153], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v245, 1
	v_cvt_pk_bf16_f32 v144, v144, v145
	v_cvt_pk_bf16_f32 v145, v146, v147
	buffer_store_dwordx2 v[148:149], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v244, 1
	v_cvt_pk_bf16_f32 v140, v140, v141
	v_cvt_pk_bf16_f32 v141, v142, v143
	buffer_store_dwordx2 v[144:145], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v11, 1
	v_cvt_pk_bf16_f32 v136, v136, v137
	v_cvt_pk_bf16_f32 v137, v138, v139
	buffer_store_dwordx2 v[140:141], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v10, 1
	v_cvt_pk_bf16_f32 v132, v132, v133
	v_cvt_pk_bf16_f32 v133, v134, v135
	buffer_store_dwordx2 v[136:137], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v211, v9, 1
	v_add_u32_e32 v206, s0, v222
	v_cvt_pk_bf16_f32 v128, v128, v129
	v_cvt_pk_bf16_f32 v129, v130, v131
	buffer_store_dwordx2 v[132:133], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v222, 1
	v_cvt_pk_bf16_f32 v124, v124, v125
	v_cvt_pk_bf16_f32 v125, v126, v127
	buffer_store_dwordx2 v[128:129], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v247, 1
	v_cvt_pk_bf16_f32 v120, v120, v121
	v_cvt_pk_bf16_f32 v121, v122, v123
	buffer_store_dwordx2 v[124:125], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v246, 1
	v_cvt_pk_bf16_f32 v116, v116, v117
	v_cvt_pk_bf16_f32 v117, v118, v119
	buffer_store_dwordx2 v[120:121], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v245, 1
	v_cvt_pk_bf16_f32 v112, v112, v113
	v_cvt_pk_bf16_f32 v113, v114, v115
	buffer_store_dwordx2 v[116:117], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v244, 1
	v_cvt_pk_bf16_f32 v108, v108, v109
	v_cvt_pk_bf16_f32 v109, v110, v111
	buffer_store_dwordx2 v[112:113], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v11, 1
	v_cvt_pk_bf16_f32 v104, v104, v105
	v_cvt_pk_bf16_f32 v105, v106, v107
	buffer_store_dwordx2 v[108:109], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v10, 1
	v_cvt_pk_bf16_f32 v100, v100, v101
	v_cvt_pk_bf16_f32 v101, v102, v103
	buffer_store_dwordx2 v[104:105], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v206, v9, 1
	v_add_u32_e32 v207, s0, v226
	v_cvt_pk_bf16_f32 v96, v96, v97
	v_cvt_pk_bf16_f32 v97, v98, v99
	buffer_store_dwordx2 v[100:101], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v226, 1
	v_cvt_pk_bf16_f32 v92, v92, v93
	v_cvt_pk_bf16_f32 v93, v94, v95
	buffer_store_dwordx2 v[96:97], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v247, 1
	v_cvt_pk_bf16_f32 v88, v88, v89
	v_cvt_pk_bf16_f32 v89, v90, v91
	buffer_store_dwordx2 v[92:93], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v246, 1
	v_cvt_pk_bf16_f32 v84, v84, v85
	v_cvt_pk_bf16_f32 v85, v86, v87
	buffer_store_dwordx2 v[88:89], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v245, 1
	v_cvt_pk_bf16_f32 v80, v80, v81
	v_cvt_pk_bf16_f32 v81, v82, v83
	buffer_store_dwordx2 v[84:85], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v244, 1
	v_cvt_pk_bf16_f32 v76, v76, v77
	v_cvt_pk_bf16_f32 v77, v78, v79
	buffer_store_dwordx2 v[80:81], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v11, 1
	v_cvt_pk_bf16_f32 v72, v72, v73
	v_cvt_pk_bf16_f32 v73, v74, v75
	buffer_store_dwordx2 v[76:77], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v10, 1
	v_cvt_pk_bf16_f32 v68, v68, v69
	v_cvt_pk_bf16_f32 v69, v70, v71
	buffer_store_dwordx2 v[72:73], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v207, v9, 1
	v_add_u32_e32 v202, s0, v227
	v_cvt_pk_bf16_f32 v64, v64, v65
	v_cvt_pk_bf16_f32 v65, v66, v67
	buffer_store_dwordx2 v[68:69], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v227, 1
	v_cvt_pk_bf16_f32 v56, v56, v57
	v_cvt_pk_bf16_f32 v57, v58, v59
	buffer_store_dwordx2 v[64:65], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v247, 1
	v_cvt_pk_bf16_f32 v52, v52, v53
	v_cvt_pk_bf16_f32 v53, v54, v55
	buffer_store_dwordx2 v[56:57], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v246, 1
	v_cvt_pk_bf16_f32 v48, v48, v49
	v_cvt_pk_bf16_f32 v49, v50, v51
	buffer_store_dwordx2 v[52:53], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v245, 1
	v_cvt_pk_bf16_f32 v44, v44, v45
	v_cvt_pk_bf16_f32 v45, v46, v47
	buffer_store_dwordx2 v[48:49], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v244, 1
	v_cvt_pk_bf16_f32 v40, v40, v41
	v_cvt_pk_bf16_f32 v41, v42, v43
	buffer_store_dwordx2 v[44:45], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v11, 1
	v_cvt_pk_bf16_f32 v42, v60, v61
	v_cvt_pk_bf16_f32 v43, v62, v63
	buffer_store_dwordx2 v[40:41], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v10, 1
	v_cvt_pk_bf16_f32 v36, v36, v37
	v_cvt_pk_bf16_f32 v37, v38, v39
	buffer_store_dwordx2 v[42:43], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v202, v9, 1
	v_add_u32_e32 v203, s0, v248
	v_cvt_pk_bf16_f32 v32, v32, v33
	v_cvt_pk_bf16_f32 v33, v34, v35
	buffer_store_dwordx2 v[36:37], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v214, v248, 1
	v_cvt_pk_bf16_f32 v28, v28, v29
	v_cvt_pk_bf16_f32 v29, v30, v31
	buffer_store_dwordx2 v[32:33], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v203, v247, 1
	v_cvt_pk_bf16_f32 v24, v24, v25
	v_cvt_pk_bf16_f32 v25, v26, v27
	buffer_store_dwordx2 v[28:29], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v203, v246, 1
	v_cvt_pk_bf16_f32 v20, v20, v21
	v_cvt_pk_bf16_f32 v21, v22, v23
	v_accvgpr_read_b32 v16, a150
	v_accvgpr_read_b32 v17, a151
	v_accvgpr_read_b32 v18, a152
	v_accvgpr_read_b32 v19, a153
	buffer_store_dwordx2 v[24:25], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v203, v245, 1
	v_cvt_pk_bf16_f32 v16, v16, v17
	v_cvt_pk_bf16_f32 v17, v18, v19
	buffer_store_dwordx2 v[20:21], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v203, v244, 1
	v_cvt_pk_bf16_f32 v12, v12, v13
	v_cvt_pk_bf16_f32 v13, v14, v15
	buffer_store_dwordx2 v[16:17], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v203, v11, 1
	v_cvt_pk_bf16_f32 v2, v250, v251
	v_cvt_pk_bf16_f32 v3, v252, v253
	buffer_store_dwordx2 v[12:13], v4, s[12:15], 0 offen
	v_add_lshl_u32 v4, v203, v10, 1
	v_cvt_pk_bf16_f32 v1, v6, v7
	buffer_store_dwordx2 v[2:3], v4, s[12:15], 0 offen
	v_add_lshl_u32 v2, v203, v9, 1
	buffer_store_dwordx2 v[0:1], v2, s[12:15], 0 offen
	s_endpgm
.Lfunc_end0:
	.size	gemm, .Lfunc_end0-gemm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel gemm
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 304
		.amdhsa_user_sgpr_count 16
		.amdhsa_user_sgpr_dispatch_ptr 1
		.amdhsa_user_sgpr_queue_ptr 1
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 1
		.amdhsa_user_sgpr_kernarg_preload_length 8
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 1
		.amdhsa_system_sgpr_workgroup_id_z 1
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 2
		.amdhsa_next_free_vgpr 422
		.amdhsa_next_free_sgpr 24
		.amdhsa_accum_offset 256
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_xnack_mask 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
                                        ; -- End function
	.set .Lgemm.num_vgpr, 256
	.set .Lgemm.num_agpr, 166
	.set .Lgemm.numbered_sgpr, 24
	.set .Lgemm.num_named_barrier, 0
	.set .Lgemm.private_seg_size, 0
	.set .Lgemm.uses_vcc, 1
	.set .Lgemm.uses_flat_scratch, 0
	.set .Lgemm.has_dyn_sized_stack, 0
	.set .Lgemm.has_recursion, 0
	.set .Lgemm.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
; Kernel info:
; codeLenInByte = 9644
; TotalNumSgprs: 30
; NumVgprs: 256
; NumAgprs: 166
; TotalNumVgprs: 422
; ScratchSize: 0
; MemoryBound: 0
; FloatMode: 240
; IeeeMode: 1
; LDSByteSize: 0 bytes/workgroup (compile time only)
; SGPRBlocks: 3
; VGPRBlocks: 52
; NumSGPRsForWavesPerEU: 30
; NumVGPRsForWavesPerEU: 422
; AccumOffset: 256
; Occupancy: 1
; WaveLimiterHint : 0
; COMPUTE_PGM_RSRC2:SCRATCH_EN: 0
; COMPUTE_PGM_RSRC2:USER_SGPR: 16
; COMPUTE_PGM_RSRC2:TRAP_HANDLER: 0
; COMPUTE_PGM_RSRC2:TGID_X_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Y_EN: 1
; COMPUTE_PGM_RSRC2:TGID_Z_EN: 1
; COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT: 2
; COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET: 63
; COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT: 0
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 0
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 0
	.set amdgpu.max_num_named_barrier, 0
	.text
	.section	".note.GNU-stack","",@progbits
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     166
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .offset:         24
        .size:           4
        .value_kind:     by_value
      - .offset:         28
        .size:           4
        .value_kind:     by_value
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         40
        .size:           8
        .value_kind:     global_buffer
      - .offset:         48
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         52
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         56
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         60
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         62
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         64
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         66
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         68
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         70
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         88
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         96
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         104
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         112
        .size:           2
        .value_kind:     hidden_grid_dims
      - .offset:         128
        .size:           8
        .value_kind:     hidden_hostcall_buffer
      - .offset:         136
        .size:           8
        .value_kind:     hidden_multigrid_sync_arg
      - .offset:         144
        .size:           8
        .value_kind:     hidden_heap_v1
      - .offset:         152
        .size:           8
        .value_kind:     hidden_default_queue
      - .offset:         160
        .size:           8
        .value_kind:     hidden_completion_action
      - .offset:         168
        .size:           4
        .value_kind:     hidden_dynamic_lds_size
      - .offset:         248
        .size:           8
        .value_kind:     hidden_queue_ptr
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 304
    .max_flat_workgroup_size: 256
    .name:           gemm
    .private_segment_fixed_size: 0
    .sgpr_count:     30
    .sgpr_spill_count: 0
    .symbol:         gemm.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     422
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.50-amd-amdhsa-unknown-gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
