#pragma once

void add_band_tests (void);
void add_batch_tests (void);
void add_blend_tests (void);
void add_box_tests (void);
void add_cambi_tests (void);
void add_core_tests (void);
void add_color_tests (void);
void add_deinterlace_tests (void);
void add_denoise_tests (void);
void add_draw_tests (void);
void add_filter_tests (void);
void add_geometry_tests (void);
void add_grading_tests (void);
void add_linear_tests (void);
void add_match_tests (void);
void add_measure_tests (void);
void add_motion_tests (void);
void add_object_tests (void);
void add_point_tests (void);
void add_resample_tests (void);
void add_scene_tests (void);
void add_segment_tests (void);
void add_select_tests (void);
void add_threshold_tests (void);
void add_tonemap_tests (void);
void add_vif_tests (void);
