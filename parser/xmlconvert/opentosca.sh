#!/bin/bash
# Lets scripts that were written for OpenTOSCA run unchanged under TOSCA 1.3.

# results NAME... exports these variables once a script prints them as NAME=value.
results() {
  _results=("$@")
  for _name; do
    export "$_name=${!_name-}"
  done
}

# csar_folder NAME puts the deployment artifacts in ~/NAME, where a script looks for them, and points
# DAs there. Only with --fresh does it replace those that an earlier script may have edited.
csar_folder() {
  local folder=$HOME/$1 entries entry place moved=
  mkdir -p "$folder" || exit
  IFS=';' read -ra entries <<<"${DAs-}"
  for entry in "${entries[@]}"; do
    place=/${entry%%,*}/${entry##*/}
    if [[ ${2-} == --fresh || ! -e $folder$place ]]; then
      mkdir -p "$folder/${entry%%,*}" && cp "${entry#*,}" "$folder$place" || exit
    fi
    moved+="${entry%%,*},$place;"
  done
  export CSAR=$1 DAs=$moved
}

# run SCRIPT ARGUMENT... runs a script of the working folder, and ends the operation if that fails.
run() {
  local _interpreter=(bash) _first _status _name _line
  read -r _first <"$1"
  if [[ $1 == *.py ]]; then
    _interpreter=(python3)
  elif [[ $_first == '#!'* ]]; then
    read -ra _interpreter <<<"${_first#??}"
  fi
  # Not a pipe, which a program left in the background would hold open.
  "${_interpreter[@]}" "./$1" "${@:2}" >>".printed-$1"
  _status=$?
  cat ".printed-$1"
  for _name in "${_results[@]}"; do
    _line=$(grep -a -m 1 "^$_name=" ".printed-$1") && export "${_line%$'\r'}"
  done
  [[ $_status == 0 ]] || exit "$_status"
}
