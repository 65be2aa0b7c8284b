# shellcheck shell=bash
# Completes rowcall's commands and options from its own help, and sources from the configuration.

_rowcall() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local commands=() config=() help choices word i
  case $previous in
    -c | --config | --offsets) return ;;
  esac

  help=$("$1" --help)
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == -c || $word == --config ]]; then
      config=(--config "${COMP_WORDS[i + 1]}")
    elif [[ $help == *$'Subcommands:'*$'\n  '"$word "* ]]; then
      commands+=("$word")
      help=$("$1" "${commands[@]}" --help)
    fi
  done

  if [[ $previous == --* && $help =~ $previous\ TEXT:\{([^\}]*)\} ]]; then
    choices=${BASH_REMATCH[1]//,/$'\n'}
  elif [[ $current == -* ]]; then
    choices=$(grep -oE -- '--[a-z][a-z-]+' <<<"$help")
  elif [[ $help == *Subcommands:* ]]; then
    choices=$(sed -nE '/^Subcommands:/,$s/^  ([a-z][a-z-]*) .*/\1/p' <<<"$help")
  elif [[ $help == *$'\n  source '* ]]; then
    choices=$("$1" status "${config[@]}" 2>/dev/null | sed -nE 's/^([^ ].*): [a-z]+, .*/\1/p')
  fi

  # Not compgen -W, which would expand what a source's name holds.
  COMPREPLY=()
  while IFS= read -r word; do
    [[ -n $word && $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
  done <<<"$choices"
}

complete -o default -F _rowcall rowcall
