# The package is put together in the build folder too.
package_dir = python.get_install_dir() / 'cudavision'
installed = {'install': true, 'install_dir': package_dir, 'install_tag': 'python-runtime'}

foreach name : [
  '__init__.py', '__main__.py', '_arguments.py', '_batch.py', '_catalog.py', '_dlpack.py', '_feed.py',
  '_fork.py', '_frame.py', '_names.py', '_native.pyi', '_operation.py', '_pipeline.py', '_playback.py',
  '_plugin.py', '_regions.py', '_seeking.py', '_sink.py', '_sources.py', '_tap.py', '_text.py', 'ops.py',
  'ops.pyi', 'py.typed',
]
  fs.copyfile(name, kwargs: installed)
endforeach
subdir('scoring')

# Meson knows the stable ABI only from 1.3 on.
shared_module('_native', native_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030a0000',
  dependencies: [app_dep, dependency('dl'), mapping_dep, parsers_dep, python_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--exclude-libs,ALL',
  kwargs: installed,
)

custom_target('carried-plugin',
  input: plugin,
  output: 'libgstcudavision.so',
  command: ['ln', '--symbolic', '--relative', '--force', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
  kwargs: installed + {'install': get_option('wheel')},
)

# A wheel has a copy of the plugin, and pip makes its command.
if not get_option('wheel')
  prefix = get_option('prefix')
  relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
  install_symlink('libgstcudavision.so',
    pointing_to: run_command(relative_path, prefix / plugins_dir, prefix / package_dir,
      check: true).stdout() / 'libgstcudavision.so',
    install_dir: package_dir,
    install_tag: 'python-runtime',
  )
  configure_file(
    input: '../command.py.in',
    output: 'cudavision',
    configuration: {
      'PYTHON': python.full_path(),
      'PACKAGES': run_command(relative_path, prefix / python.get_install_dir(),
        prefix / get_option('bindir'), check: true).stdout(),
    },
    install_dir: get_option('bindir'),
    install_mode: 'rwxr-xr-x',
    install_tag: 'python-runtime',
  )
endif
