#!/usr/bin/env bash
# dist.sh c|r|tree FOLDER: puts the C archive, the R source package or a plain copy of the tree in the folder.
# Each is made from the working tree as it is now, less what .gitignore names.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
version=$(sed -n 's/^Version: //p' "$root/r/DESCRIPTION")
mkdir -p "$2"
out=$(cd "$2" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# To an empty repository every file is new, so this serves a tree that is no clone too.
copy_tree() {
  mkdir -p "$1"
  git init --quiet --bare "$stage/empty.git"
  git -C "$root" --git-dir "$stage/empty.git" --work-tree . ls-files -z --others --exclude-standard |
    tar -cf - -C "$root" --null -T - | tar -xf - -C "$1"
}

pack_c() {
  local name=weft-c-$version
  copy_tree "$stage/$name"
  rm -r "${stage:?}/$name"/{r,dev,tools,.ci}
  tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
}

pack_r() {
  copy_tree "$stage"
  cd "$stage/r"
  Rscript bootstrap.R
  rm -r bootstrap.R checkout configure*
  cd "$out"
  echo 'CFLAGS = -O0' >"$stage/quick.mk" # For the copy that is installed only to knit the vignettes.
  R_COMPILE_PKGS=0 R_MAKEVARS_USER=$stage/quick.mk R CMD build "$stage/r"
}

case $1 in
c | r) "pack_$1" ;;
tree) copy_tree "$out" ;;
*) echo "Usage: dist.sh c|r|tree FOLDER" >&2 && exit 2 ;;
esac
