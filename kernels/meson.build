# Meson's own CUDA language neither rebuilds on a header edit nor links cudart statically, so nvcc
# is driven as a generator.
fs = import('fs')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc')

# The toolkit of NVIDIA's installer, its wheels, conda-forge or a distribution.
cuda_prefix = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_target = cuda_prefix / 'targets' / host_machine.cpu_family() + '-linux'
cuda_root = fs.is_file(cuda_target / 'include/cuda.h') ? cuda_target : cuda_prefix
cudart_dep = declare_dependency(
  compile_args: cuda_root == '/usr' ? [] : ['-isystem', cuda_root / 'include'],
  dependencies: [
    cc.find_library('cudart_static', dirs: [cuda_root / 'lib', cuda_root / 'lib64']),
    cc.find_library('dl'),
    cc.find_library('rt'),
    dependency('threads'),
  ],
  link_args: '-lstdc++',
)

gpu_architectures = []
foreach name : get_option('gpu_architectures')
  if name != 'native'
    gpu_architectures += name
    continue
  endif
  nvidia_smi = find_program('nvidia-smi', required: false)
  if nvidia_smi.found()
    known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
    gpus = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    foreach capability : gpus.stdout().split()
      code = 'sm_' + capability.replace('.', '')
      if code in known and code not in gpu_architectures and capability.version_compare('>= 7.5')
        gpu_architectures += code
      endif
    endforeach
  endif
endforeach
summary('Kernels', gpu_architectures, list_sep: ', ')

nvcc_args = [
  '-std=c++17', '-O3', '-lineinfo', '-I', meson.project_source_root(),
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wno-unknown-pragmas', '-Xfatbin=-compress-all',
]
foreach name : gpu_architectures
  nvcc_args += '-gencode=arch=compute_@0@,code=@1@'.format(name.split('_')[1], name)
endforeach
if get_option('werror')
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif
compile_cuda = generator(nvcc,
  output: '@PLAINNAME@.o',
  depfile: '@PLAINNAME@.d',
  arguments: nvcc_args + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)

# tools/sanitize brings those of the normal build, since they take minutes to compile.
cuda_objects = meson.get_external_property('cuda_objects', [])

kernels = static_library('kernels',
  'color/balance.c',
  'color/chromakey.c',
  'color/convert.c',
  'color/cube.c',
  'color/equalize.c',
  'color/float_rows.c',
  'color/lookup.c',
  'color/model.c',
  'color/tonemap.c',
  'color/tonemap_plan.c',
  'core/bands.c',
  'core/branch.c',
  'core/copy.c',
  'core/executor.c',
  'core/image.c',
  'core/packing.c',
  'core/pool.c',
  'core/row.c',
  'core/strided.c',
  'detect/batch.c',
  'detect/batch_cpu.c',
  'filter/bilateral.c',
  'filter/box.c',
  'filter/box_moments.c',
  'filter/box_sum.c',
  'filter/correlate.c',
  'filter/derivative.c',
  'filter/gaussian.c',
  'filter/guided.c',
  'filter/lines.c',
  'filter/median.c',
  'filter/median_network.c',
  'filter/median_sliding.c',
  'filter/pixelate.c',
  'geometry/flip.c',
  'geometry/homography.c',
  'geometry/interpolate.c',
  'geometry/lens.c',
  'geometry/remap.c',
  'geometry/resample.c',
  'geometry/resample_cpu.c',
  'geometry/resize.c',
  'geometry/resize_cpu.c',
  'geometry/warp.c',
  'geometry/window.c',
  'measure/histogram.c',
  'measure/integral.c',
  'measure/similarity.c',
  'measure/sums.c',
  'morphology/difference.c',
  'morphology/extremum.c',
  'morphology/morphology.c',
  'objects/byte_mask.c',
  'objects/canny.c',
  'objects/components.c',
  'objects/distance.c',
  'objects/hysteresis.c',
  'objects/match.c',
  'objects/peaks.c',
  'objects/products.c',
  'objects/runs.c',
  'objects/whole_planes.c',
  'point/accumulate.c',
  'point/arithmetic.c',
  'point/polar.c',
  'point/premultiply.c',
  'point/recast.c',
  'point/wordwise.c',
  'quality/adm.c',
  'quality/adm_cpu.c',
  'quality/cambi.c',
  'quality/cambi_cpu.c',
  'quality/motion.c',
  'quality/ms_ssim.c',
  'quality/speed.c',
  'quality/vif.c',
  'segment/background.c',
  'segment/contrast.c',
  'segment/cut/cut.c',
  'segment/cut/trees.c',
  'segment/downscale.c',
  'segment/energy.c',
  'segment/mixture.c',
  'segment/seeds.c',
  'segment/segment.c',
  'segment/survey.c',
  'select/mix.c',
  'select/selection.c',
  'threshold/adaptive.c',
  'threshold/otsu.c',
  'threshold/range.c',
  'video/blend.c',
  'video/deinterlace.c',
  'video/draw.c',
  'video/layer.c',
  cuda_objects.length() > 0 ? [] : compile_cuda.process(
    'color/balance.cu',
    'color/chromakey.cu',
    'color/convert.cu',
    'color/convert_bytes.cu',
    'color/convert_from_deep.cu',
    'color/convert_spaces.cu',
    'color/convert_to_deep.cu',
    'color/cube.cu',
    'color/equalize.cu',
    'color/lookup.cu',
    'color/tonemap.cu',
    'color/tonemap_yuv.cu',
    'core/copy.cu',
    'core/executor.cu',
    'core/packing.cu',
    'core/strided.cu',
    'detect/batch.cu',
    'detect/batch_bytes.cu',
    'filter/bilateral.cu',
    'filter/box.cu',
    'filter/box_moments.cu',
    'filter/box_sum.cu',
    'filter/correlate.cu',
    'filter/correlate_small.cu',
    'filter/correlate_tensor.cu',
    'filter/derivative.cu',
    'filter/gaussian.cu',
    'filter/gaussian_deep.cu',
    'filter/gaussian_tensor.cu',
    'filter/guided.cu',
    'filter/median.cu',
    'filter/median_small.cu',
    'filter/median_tensor.cu',
    'filter/pixelate.cu',
    'geometry/flip.cu',
    'geometry/lens.cu',
    'geometry/remap.cu',
    'geometry/resample.cu',
    'geometry/resample_tensor.cu',
    'geometry/resize.cu',
    'geometry/warp.cu',
    'measure/histogram.cu',
    'measure/integral.cu',
    'measure/similarity.cu',
    'measure/sums.cu',
    'measure/sums_words.cu',
    'morphology/difference.cu',
    'morphology/extremum.cu',
    'objects/canny.cu',
    'objects/canny_halves.cu',
    'objects/components.cu',
    'objects/distance.cu',
    'objects/forest.cu',
    'objects/hysteresis.cu',
    'objects/match.cu',
    'objects/peaks.cu',
    'objects/products.cu',
    'point/accumulate.cu',
    'point/arithmetic.cu',
    'point/polar.cu',
    'point/premultiply.cu',
    'point/recast.cu',
    'point/wordwise.cu',
    'quality/cambi.cu',
    'quality/motion.cu',
    'quality/vif.cu',
    'quality/vif_tensor.cu',
    'quality/adm.cu',
    'segment/background.cu',
    'segment/contrast.cu',
    'segment/cut/cut.cu',
    'segment/cut/discharge.cu',
    'segment/cut/search.cu',
    'segment/downscale.cu',
    'segment/energy.cu',
    'segment/mixture.cu',
    'segment/seeds.cu',
    'segment/survey.cu',
    'select/mix.cu',
    'select/selection.cu',
    'threshold/adaptive.cu',
    'threshold/otsu.cu',
    'threshold/range.cu',
    'video/blend.cu',
    'video/deinterlace.cu',
    'video/draw.cu',
    'video/layer.cu',
  ),
  objects: cuda_objects,
  include_directories: root_include,
  dependencies: [cudart_dep, glib_dep],
  gnu_symbol_visibility: 'hidden',
)
kernels_dep = declare_dependency(
  link_with: kernels,
  include_directories: root_include,
  dependencies: [cudart_dep, glib_dep, math_dep],
)
