# shellcheck shell=bash
# Finding what ./dev needs, and installing or fetching what is missing.

missing_packages=()
missing_names=()

# need NAME "DEBIAN PACKAGES" PROBE...
need() {
  local name=$1 packages
  read -ra packages <<<"$2"
  shift 2
  if ! "$@" >/dev/null 2>&1; then
    missing_names+=("$name")
    missing_packages+=("${packages[@]}")
  fi
}

need_program() { need "$1" "${2:-$1}" command -v "$1"; }
need_r_package() { need "the R package $1" "r-cran-$(tr '[:upper:]' '[:lower:]' <<<"$1")" Rscript -e "find.package('$1')"; }
has_header() { echo "#include <$1>" | "${CC:-cc}" -E -x c -; }

install_missing() {
  [ ${#missing_names[@]} -gt 0 ] || return 0
  if [ ! -f /etc/debian_version ]; then
    echo "Install these, and run ./dev again:" >&2
    printf '  %s\n' "${missing_names[@]}" >&2
    exit 1
  fi
  step "Installing ${missing_packages[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" -eq 0 ] || apt=(sudo "${apt[@]}")
  quietly "${apt[@]}" update || echo "Going on with the package lists at hand." >&2
  quietly "${apt[@]}" install -y --no-install-recommends "${missing_packages[@]}"
  missing_packages=()
  missing_names=()
}

need_compiler() { need "a C compiler" "gcc libc6-dev" has_header stdio.h; }

need_r() {
  need_compiler
  need_program make
  need R r-base-core command -v Rscript
}

need_cmake() {
  need_compiler
  need_program cmake
  need_program ninja ninja-build
  need_program pkg-config
}

need_opencl() {
  need "the OpenCL headers and loader" ocl-icd-opencl-dev has_header CL/cl.h
  [ -n "${OCL_ICD_VENDORS:-}" ] || need "PoCL" pocl-opencl-icd compgen -G "/etc/OpenCL/vendors/pocl*"
}

need_test_libraries() {
  need_cmake
  need_opencl
  need cmocka libcmocka-dev pkg-config --exists cmocka
  need MPFR libmpfr-dev has_header mpfr.h
  need "Open MPI" "libopenmpi-dev openmpi-bin" pkg-config --exists ompi-c
  need "the sources of the de_DE locale" locales test -f /usr/share/i18n/locales/de_DE
}

need_dist() {
  need_r
  need_program git
  need_program pandoc
  for package in knitr MASS rmarkdown survival; do need_r_package $package; done
}

need_mingw() { need_program x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64-win32; }

need_arm() {
  need_program apt-get apt
  need "a cross compiler for AArch64" "gcc-aarch64-linux-gnu libc6-dev-arm64-cross" command -v aarch64-linux-gnu-gcc
  need_program qemu-aarch64 qemu-user
}

# The folder of the CUDA toolkit's NVRTC, else that of NVIDIA's wheel if it has been fetched.
find_nvrtc() {
  local toolkit=${CUDA_HOME:-/usr/local/cuda} folder
  for folder in "$toolkit/lib64" "/usr/lib/$(uname -m)-linux-gnu" "$root"/build/nvidia/nvidia/*/lib; do
    if compgen -G "$folder/libnvrtc.so.*" >/dev/null; then
      echo "$folder"
      return
    fi
  done
  return 1
}

# fetch_wheel FOLDER REQUIREMENT
fetch_wheel() {
  need pip python3-pip python3 -m pip --version
  install_missing
  step "Fetching $2 into build/$1"
  quietly python3 -m pip install --only-binary :all: --target "build/$1" "$2"
}

provide_nvrtc() {
  find_nvrtc >/dev/null || fetch_wheel nvidia 'nvidia-cuda-nvrtc==13.0.*'
  LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$(find_nvrtc)
  export LD_LIBRARY_PATH
}

# OpenXLA's own build of the PJRT plugin for CPUs.
provide_plugin() {
  if [ -z "${PJRT_PLUGIN_PATH_CPU:-}" ]; then
    export PJRT_PLUGIN_PATH_CPU=$root/build/xla/xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so
    [ -f "$PJRT_PLUGIN_PATH_CPU" ] || fetch_wheel xla xla-cpu-pjrt==0.0.1
  fi
  export PJRT_TEST=1
}

# Debian's NumPy is too old for DLPack's versioned tensors.
provide_numpy() {
  export PYTHONPATH=$root/build/numpy${PYTHONPATH:+:$PYTHONPATH}
  python3 -c 'import numpy; assert numpy.lib.NumpyVersion(numpy.__version__) >= "2.2.5"' 2>/dev/null ||
    fetch_wheel numpy 'numpy>=2.2.5,<3'
}

provide_jax() {
  export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$root/build/jax
  python3 -c 'import jax' 2>/dev/null || fetch_wheel jax jax
}

# Intel's own build of its OpenCL runtime for CPUs. pip drops a wheel's lib/ under --target, so this takes a prefix.
provide_intel() {
  [ "$(uname -sm)" = "Linux x86_64" ] || return 0
  if [ ! -d build/intel/vendors ]; then
    need pip python3-pip python3 -m pip --version
    install_missing
    step "Fetching Intel's OpenCL runtime into build/intel"
    quietly python3 -m pip install --only-binary :all: --ignore-installed --prefix build/intel \
      'intel-opencl-rt==2026.2.*' 'intel-cmplr-lib-rt==2026.2.*'
    mkdir build/intel/vendors
  fi
  INTEL_OPENCL=$(find "$root/build/intel" -name libintelocl.so)
  export INTEL_OPENCL
  echo "$INTEL_OPENCL" >build/intel/vendors/intel.icd
}
