#!/usr/bin/env bash
# tidy.sh BUILD FOLDER: clang-tidy on the sources of one folder, with the flags that BUILD has for them.
#
# Nearly all of its time goes to library headers, so the sources are first tried as one unit. If that
# fails, for a finding or only because two of them use the same private name, each is checked alone.
set -euo pipefail
shopt -s nullglob

tidy=(clang-tidy --quiet --extra-arg=-Wno-unknown-warning-option -p "$1")
sources=("$2"/*.{cpp,c})

if ((${#sources[@]} > 1)) && ! grep -qE '^int main|LLVMFuzzerTestOneInput' "${sources[@]}"; then
  others=()
  for source in "${sources[@]:1}"; do others+=("--extra-arg=-include$PWD/$source"); done
  "${tidy[@]}" --checks=-bugprone-suspicious-include --extra-arg=-Wno-shadow "${others[@]}" "${sources[0]}" \
    &>/dev/null && exit
  echo "tidy: checking $2 file by file"
fi
printf '%s\0' "${sources[@]}" | xargs -0 -n1 "${tidy[@]}"
