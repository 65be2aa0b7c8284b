#!/bin/sh
# Runs the service. With arguments it runs that command instead, as in: ./start.sh check
set -eu
folder=$(cd "$(dirname "$0")" && pwd)

# Each line of service.env is NAME=value, taken as it stands. The environment has the last word.
if [ -f "$folder/service.env" ]; then
  while IFS= read -r line || [ -n "$line" ]; do
    line=$(printf %s "$line" | sed -e '1s/^\xEF\xBB\xBF//' -e 's/\r$//')
    case $line in
      '#'* | '') ;;
      *=*) printenv "${line%%=*}" >/dev/null || export "${line?}" ;;
      *) echo "A line of $folder/service.env is not NAME=value." >&2 && exit 2 ;;
    esac
  done <"$folder/service.env"
fi

export ROWCALL_STATE="${ROWCALL_STATE:-$folder/state}"
[ $# -gt 0 ] || set -- run
exec "${ROWCALL:-$(command -v rowcall || echo <<program>>)}" "$@" --config "$folder/rowcall.yaml"
