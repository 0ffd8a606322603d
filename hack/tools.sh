#!/usr/bin/env bash
# Puts the named programs in bin/.
#
# A program that is already there is left alone. Otherwise it comes from conda-forge, if micromamba, mamba or conda
# is on the PATH, or else is built from its module under hack/tools. Either way it lands in a per-user cache, keyed
# by version, and bin/ gets a link: conda's programs find their libraries relative to their real path. Without conda,
# a program that has no module must be on the PATH.
#
#   WEFT_TOOLS_CACHE   the cache (default: ~/.cache/weft)
#   WEFT_TOOLS_BIN     where the links go (default: bin/)
#   WEFT_TOOLS_SOURCE  set to "go" to ignore conda
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=${WEFT_TOOLS_BIN:-$root/bin}
cache=${WEFT_TOOLS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/weft}

# sources NAME prints: conda packages (with commas between them, or -) and, if there is one, module under hack/tools and Go package.
sources() {
  case $1 in
    etcd) echo etcd=3.4.16 etcd go.etcd.io/etcd/server/v3 ;;
    kube-apiserver | kube-scheduler | kube-controller-manager)
      echo kubernetes-server=1.34.3 kubernetes "k8s.io/kubernetes/cmd/$1" ;;
    kubectl) echo kubernetes-client=1.34.3 kubernetes k8s.io/kubernetes/cmd/kubectl ;;
    helm) echo kubernetes-helm=4.2.0 helm helm.sh/helm/v4/cmd/helm ;;
    golangci-lint) echo golangci-lint=2.12.2 golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
    controller-gen) echo - controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen ;;
    jobset) echo - operators sigs.k8s.io/jobset ;;
    lws) echo - operators sigs.k8s.io/lws/cmd ;;
    mpi-operator) echo - operators github.com/kubeflow/mpi-operator/cmd/mpi-operator ;;
    kuberay) echo - operators github.com/ray-project/kuberay/ray-operator ;;
    training-operator) echo - operators github.com/kubeflow/training-operator/cmd/training-operator.v1 ;;
    kueue) echo - kueue sigs.k8s.io/kueue/cmd/kueue ;;
    trainer) echo - kueue github.com/kubeflow/trainer/v2/cmd/trainer-controller-manager ;;
    prometheus) echo prometheus=2.34.0 ;;
    promtool) echo - ;; # conda-forge's prometheus lacks it; Debian's and Homebrew's have it
    fi_pingpong) echo - ;; # conda-forge's libfabric lacks it; Debian's libfabric-bin has it
    tofu) echo opentofu=1.11.5 ;;
    terraform-provider-aws) echo terraform-provider-aws=6.46.0 ;;
    cfn-lint) echo - ;; # conda-forge's 1.46 and 1.47 do not start
    moto_server) echo moto=5.1.22,jsonpath-ng ;;
    *) echo "$0: unknown program '$1'" >&2 && return 2 ;;
  esac
}

conda_tool() {
  [[ ${WEFT_TOOLS_SOURCE:-} != go ]] || return 1
  command -v micromamba || command -v mamba || command -v conda
}

from_conda() {
  local name=$1 spec=$2 conda log program packages
  IFS=, read -ra packages <<<"$spec"
  local prefix=$cache/conda/${packages[0]/=/-}
  [[ $spec != - ]] && conda=$(conda_tool) || return 1
  if [[ ! -e $prefix/.complete ]]; then
    echo "Installing $spec from conda-forge" >&2
    rm -rf "$prefix"
    if ! log=$("$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" 2>&1); then
      printf '%s\nconda-forge could not supply %s\n' "$log" "$spec" >&2
      return 1
    fi
    touch "$prefix/.complete"
  fi
  # A Terraform provider is under plugins/, and has its version in its name.
  for program in "$prefix/bin/$name" "$prefix"/plugins/*/*/*/*/*/"$name"_v*; do
    [[ -x $program ]] && ln -sf "$program" "$bin/$name" && return
  done
  return 1
}

# version_flags MODULE prints the linker flags without which a program reports v0.0.0.
version_flags() {
  local version minor pkg
  case $1 in
    kubernetes)
      version=$(go list -m -f '{{.Version}}' k8s.io/kubernetes)
      minor=$(cut -d. -f2 <<<"$version")
      for pkg in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
        printf -- '-X %s ' "$pkg.gitVersion=$version" "$pkg.gitMajor=1" "$pkg.gitMinor=$minor"
      done
      ;;
    helm) printf -- '-X helm.sh/helm/v4/internal/version.version=%s' "$(go list -m -f '{{.Version}}' helm.sh/helm/v4)" ;;
  esac
}

from_go() {
  local name=$1 module=$2 package=$3 program
  program=$cache/go/$module-$(cksum <"$root/hack/tools/$module/go.mod" | cut -d' ' -f1)/$name
  if [[ ! -x $program ]]; then
    echo "Building $name from Go modules; the first time can take minutes" >&2
    (
      cd "$root/hack/tools/$module"
      export GOWORK=off
      go build -buildvcs=false -ldflags "-s -w $(version_flags "$module")" -o "$program.$$" "$package"
    )
    mv "$program.$$" "$program"
  fi
  ln -sf "$program" "$bin/$name"
}

from_path() {
  local program
  program=$(command -v "$1") || { echo "$0: $1 is not on the PATH; install it first" >&2 && return 1; }
  ln -sf "$program" "$bin/$1"
}

mkdir -p "$bin" "$cache"
for name in "$@"; do
  line=$(sources "$name")
  read -r spec module package <<<"$line"
  if [[ -x $bin/$name ]] || from_conda "$name" "$spec"; then
    continue
  elif [[ -n $module ]]; then
    from_go "$name" "$module" "$package"
  else
    from_path "$name"
  fi
done
