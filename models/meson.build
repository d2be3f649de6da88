vmaf_models = custom_target('vmaf-models',
  input: [
    'vmaf_v0.6.1.json',
    'vmaf_v0.6.1neg.json',
    'vmaf_4k_v0.6.1.json',
    'vmaf_4k_v0.6.1neg.json',
    'vmaf_v1.0.16_1d5h_2160.json',
    'vmaf_v1.0.16_3d0h.json',
    'vmaf_v1.0.16_3d0h_2160.json',
    'vmaf_v1.0.16_5d0h.json',
    'vmaf_v1.0.16_hfr_1d5h_2160.json',
    'vmaf_v1.0.16_hfr_3d0h.json',
    'vmaf_v1.0.16_hfr_3d0h_2160.json',
    'vmaf_v1.0.16_hfr_5d0h.json',
  ],
  output: 'models.c',
  command: [find_program('embed.py'), '@INPUT@'],
  capture: true,
)

# The licence asks that its notice goes wherever the binaries do.
if not get_option('wheel')
  install_data('LICENSE',
    rename: 'vmaf-models.LICENSE',
    install_dir: get_option('datadir') / 'licenses' / meson.project_name(),
    install_tag: 'runtime',
  )
endif
