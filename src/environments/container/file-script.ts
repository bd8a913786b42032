/**
 * A request is a line, `OPERATION SIZE LENGTH PATH`, and then LENGTH characters of base64 that hold SIZE bytes.
 * It uses only what both coreutils and BusyBox offer.
 */
export const FILE_SCRIPT = `
export LC_ALL=C
set -o pipefail
fail() { echo "$1" >&2; exit 1; }

describe() { stat -L -c '%F:%s:%i:%y:%z' -- "$1"; }

# Follows links one name at a time, as far as the path exists.
real_path() {
  local walked= rest=$1 name target links=0
  while [[ $rest ]]; do
    name=\${rest%%/*}
    rest=\${rest:\${#name}+1}
    [[ -e $walked && ! -d $walked ]] && fail 'Not a directory'
    if [[ $name == .. ]]; then
      walked=\${walked%/*}
    elif [[ -z $name || $name == . ]]; then
      continue
    elif [[ -L $walked/$name ]]; then
      ((++links > 40)) && fail 'Too many levels of symbolic links'
      # The dot keeps the shell from trimming line breaks that belong to the name.
      target=$(readlink -n -- "$walked/$name" && echo .) || exit
      rest=\${target%.}/$rest
      [[ $target == /* ]] && walked=
    else
      walked+=/$name
    fi
  done
  printf %s "\${walked:-/}"
}

read_file() {
  [[ -e $1 && ! -f $1 && ! -d $1 ]] && fail 'Not a regular file'
  cat -- "$1"
}

write_file() {
  local folder=\${1%/*}/
  draft=$folder.pawl-$$-$RANDOM$RANDOM.tmp
  [[ -d $1 ]] && fail 'Is a directory'
  # A rename needs only the folder's permission, and would get past a read-only file.
  [[ -e $1 && ! -w $1 ]] && fail 'Permission denied'
  mkdir -p -- "$folder" || exit
  [[ -e $1 ]] && umask 077
  trap 'rm -f -- "$draft"' EXIT
  set -o noclobber
  base64 -d >"$draft" || exit
  # The input ends early if Pawl dies.
  [[ $(stat -c %s -- "$draft") == "$2" ]] || fail 'Only a part arrived'
  if [[ -e $1 ]]; then
    chown "$(stat -c %u:%g -- "$1")" "$draft" 2>/dev/null
    chmod "$(stat -c %a -- "$1")" "$draft" || exit
  fi
  sync "$draft" 2>/dev/null
  mv -f -- "$draft" "$1"
}

exec 3>&1
while read -r operation size length word; do
  printf -v path %b "$word"
  # Input that an operation leaves unread must not be taken for the next request.
  note=$({ head -c "$length" | {
    "$operation" "$path" "$size" | base64 >&3
    status=$?
    cat >/dev/null
    exit $status
  }; } 2>&1)
  status=$?
  note=\${note//[^ -~]/ }
  ((\${#note} > 500)) && note=\${note: -500}
  echo ":$status $note"
done
`;
