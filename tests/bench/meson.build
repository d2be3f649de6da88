npp_root = get_option('npp') == '' ? cuda_root : get_option('npp')
if not fs.is_file(npp_root / 'include/npp.h')
  subdir_done()
endif

# NVIDIA's wheels have no unversioned names for their libraries.
npp_link_args = []
foreach name : ['c', 'ial', 'icc', 'idei', 'if', 'ig', 'im', 'ist', 'itc']
  found = run_command('find', '-L', npp_root / 'lib', '-maxdepth', '2', '-name', 'libnpp@0@.so.??'.format(name), check: true).stdout().split('\n')[0]
  npp_link_args += found
endforeach

executable('kernel-bench',
  compile_cuda.process(
    'batch_rows.cu',
    'blend_rows.cu',
    'box_rows.cu',
    'checking.cu',
    'color_rows.cu',
    'deinterlace_rows.cu',
    'denoise_rows.cu',
    'filter_rows.cu',
    'geometry_rows.cu',
    'grading_rows.cu',
    'linear_rows.cu',
    'main.cu',
    'match_rows.cu',
    'measure_rows.cu',
    'morphology_rows.cu',
    'object_rows.cu',
    'packed_rows.cu',
    'point_rows.cu',
    'quality_rows.cu',
    'rig.cu',
    'scene_rows.cu',
    'timing.cu',
    'tonemap_rows.cu',
    extra_args: ['-I', npp_root / 'include'],
  ),
  'operations.c',
  'photograph.c',
  'shapes.c',
  dependencies: elements_dep,
  link_args: npp_link_args,
  build_rpath: fs.parent(npp_link_args[0]),
)

executable('npp-quality-index',
  compile_cuda.process('npp_quality_index.cu', extra_args: ['-I', npp_root / 'include']),
  dependencies: cudart_dep,
  link_args: npp_link_args,
  link_language: 'c',
  build_rpath: fs.parent(npp_link_args[0]),
)
