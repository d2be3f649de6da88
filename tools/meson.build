reference = executable('reference', 'reference.c', dependencies: elements_dep)
executable('gallery-page', 'gallery_page.c', dependencies: elements_dep)
run_target('reference-page',
  command: ['sh', '-c', '"$0" >"$1"', reference, meson.project_source_root() / 'docs/elements.md'],
  env: test_env,
  depends: plugin,
)
