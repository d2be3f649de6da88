# Sourced by the scripts beside it. Each function installs only what is missing: system packages
# from apt, and everything else into .env/ in the checkout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
python=$root/.env/python/bin/python

BUILD_PACKAGES=(g++ meson ninja-build pkg-config python3-venv libgl-dev libyaml-dev libpango1.0-dev
  libgstreamer1.0-dev libgstreamer-plugins-{base,bad}1.0-dev gstreamer1.0-tools
  gstreamer1.0-plugins-{base,base-apps,good,bad,ugly} gstreamer1.0-{libav,x} fonts-dejavu-core)
CUDA_13_WHEELS=(nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88
  nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-nvtx==13.0.85)
# The first version that takes Ubuntu 24.04's g++.
CUDA_12_PACKAGES=(cuda-version=12.4 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static
  cuda-nvtx-dev)

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s\n' "$*" >&2 && exit 1; }

# side_by_side FUNCTION FUNCTION runs both to their end, and fails if either does. It is a pipeline
# with nothing in the pipe, since Ctrl-C would not stop a background job.
side_by_side() { { "$1" >&3 | "$2"; } 3>&1; }

need_packages() {
  local package missing=() sudo=()
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt. If a step fails, install its equivalents of: $*"
    return
  fi
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "Installing with apt${sudo:+, through sudo}: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# once NAME COMMAND... runs the command, unless the same one has succeeded under that name.
once() {
  local stamp=$root/.env/$1.done
  shift
  [[ $(cat "$stamp" 2>/dev/null) != "$*" ]] || return 0
  mkdir -p "$root/.env"
  "$@"
  printf '%s\n' "$*" >"$stamp"
}

install_wheels() {
  say "Installing into .env/ from PyPI: $*"
  [[ -x $python ]] || python3 -m venv "$root/.env/python"
  "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

install_from_conda() {
  once rattler install_wheels py-rattler==0.30.0
  say "Installing into .env/$1 from conda-forge: ${*:2}"
  rm -rf "${root:?}/.env/$1"
  "$python" "$root/tools/conda_install.py" "$root/.env/$1" "${@:2}"
}

need_test_tools() {
  local requirements
  mapfile -t requirements <"$root/tools/requirements.txt"
  once test-tools install_wheels "${requirements[@]}"
}

# Each version formats and warns differently, and not every distribution has this one. PyPI has it
# for x86-64 only.
need_clang_tools() {
  if [[ $(uname -m) == x86_64 ]]; then
    clang=$root/.env/python/bin
    once clang-14 install_wheels clang-{format,tidy}==14.0.6
  else
    clang=$root/.env/clang-14/bin
    once clang-14 install_from_conda clang-14 {clang-14,clang-tools}=14.0.6
  fi
}

wheel_folder() { "$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# CUDA 13 needs driver 580.
need_nvcc() {
  local driver
  ! command -v nvcc >/dev/null || return 0
  driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || driver=
  driver=${driver%%.*}
  if [[ $driver =~ ^[0-9]+$ ]] && ((driver < 580)); then
    once cuda-12 install_from_conda cuda-12 "${CUDA_12_PACKAGES[@]}"
    PATH=$PATH:$root/.env/cuda-12/bin
  else
    once cuda-13 install_wheels "${CUDA_13_WHEELS[@]}"
    PATH=$PATH:$(wheel_folder)/nvidia/cu13/bin
  fi
}

has_gpu() { [[ -e /dev/nvidiactl || -e /etc/nv_tegra_release ]] || nvidia-smi -L &>/dev/null; }

# Prints the Meson option, if any, that suits $build to this machine. With no GPU the kernels do not
# run, so the quickest to compile will do. They are replaced as soon as there is one.
architecture_option() {
  if [[ ! -f $build/build.ninja ]]; then
    ! has_gpu || return 0
    say "No GPU: compiling kernels only for compute_75, which runs on any card, but not at full speed"
    echo -Dgpu_architectures=compute_75
  elif has_gpu &&
    [[ $(meson introspect --buildoptions "$build") == *'"value": ["compute_75"]'* ]]; then
    say "There is a GPU now: compiling the kernels again, for full speed on it"
    echo -Dgpu_architectures=native,compute_75,compute_80
  fi
}

# build_project [MESON_OPTION...] [-- TARGET...]
build_project() {
  local options=()
  while (($#)) && [[ $1 != -- ]]; do options+=("$1") && shift; done
  [[ ${options[*]} == *gpu_architectures=* ]] || options+=($(architecture_option))
  if [[ ! -f $build/build.ninja ]]; then
    say "Configuring"
    log=$(meson setup "$build" "$root" "${options[@]}") || die "$log"
  elif ((${#options[@]})); then
    # A folder from an older checkout has yet to learn of new options.
    # Meson also remembers that Python's headers were missing, though they may be installed by now.
    log=$(meson configure "$build" --clearcache && ninja -C "$build" build.ninja &&
      meson configure "$build" "${options[@]}") || die "$log"
  fi
  say "Building"
  ninja -C "$build" "${@:2}" >&2
  export GST_PLUGIN_PATH=$build/plugin${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  export PYTHONPATH=$build/python${PYTHONPATH:+:$PYTHONPATH}
  export GST_REGISTRY=$build/registry.bin
}

# Sets $npp to the folder of an NPP for nvcc's major version, or to nothing if the toolkit has one.
need_npp() {
  npp=
  [[ ! -f $(dirname "$(realpath "$(command -v nvcc)")")/../include/npp.h ]] || return 0
  if [[ $(nvcc --version) == *"release 12"* ]]; then
    once npp-12 install_wheels nvidia-npp-cu12==12.2.5.30
    npp=$(wheel_folder)/nvidia/npp
  else
    once npp-13 install_wheels nvidia-npp==13.0.1.2
    npp=$(wheel_folder)/nvidia/cu13
  fi
}
