#pragma once

void add_buffer_tests (void);
void add_color_tests (void);
void add_device_provider_tests (void);
void add_device_tests (void);
void add_geometry_tests (void);
void add_graphcut_tests (void);
void add_late_side_tests (void);
void add_life_change_tests (void);
void add_life_event_tests (void);
void add_life_input_tests (void);
void add_life_property_tests (void);
void add_life_running_tests (void);
void add_list_tests (void);
void add_negotiation_tests (void);
void add_operation_tests (void);
void add_overlay_tests (void);
void add_pool_tests (void);
void add_random_settings_tests (void);
void add_report_tests (void);
void add_selection_tests (void);
void add_side_pad_tests (void);
void add_side_pad_storm_tests (void);
void add_settings_tests (void);
void add_state_tests (void);
void add_stream_tests (void);
