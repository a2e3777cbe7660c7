#!/bin/sh
# Usage: need-packages.sh GROUP...
#
# Names the packages that these groups of packages.txt need and this machine lacks. On Debian and
# Ubuntu it installs them, asking first on a terminal. It says nothing when nothing is lacking.
#
# The compiler, CMake and Node.js are only checked, as the system's packages are mostly too old.
set -eu

table=$(dirname "$0")/packages.txt

say() {
    printf '%s\n' "$*" >&2
}

has() {
    command -v "$1" >/dev/null
}

has_apt() {
    has dpkg-query && has apt-get
}

# Prints the first number like 4.4.1 in a command's output, or nothing.
version_from() {
    "$@" </dev/null 2>/dev/null | sed -n '1s/^[^0-9]*\([0-9][0-9.]*\).*/\1/p'
}

# Usage: require NAME LEAST COMMAND..., of which the command prints the version.
require() {
    name=$1 least=$2
    shift 2
    found=$(version_from "$@")
    if [ -z "$found" ]; then
        say "$name $least or later is needed, and $1 is missing or does not run."
    elif printf '%s\n' "$least" "$found" | sort -C -t . -k 1,1n -k 2,2n; then
        return 0
    else
        say "$name $least or later is needed, and $(command -v "$1") is $found."
    fi
    outdated=yes
}

# shellcheck disable=SC2086 # CC may hold a launcher or options.
require_toolchain() {
    outdated=
    case $(${CC:-cc} --version 2>/dev/null) in
    *clang*) require Clang 22 ${CC:-cc} -dumpversion ;;
    *) require GCC 16 ${CC:-cc} -dumpversion ;;
    esac
    require CMake 4.4 cmake --version
    require Node.js 26 node --version
    [ -n "$outdated" ] || return 0
    say "Nothing was installed, since the system's packages may be too old. Put a recent release"
    say "first on PATH. CC chooses the compiler, which may be GCC or Clang."
    exit 1
}

probe() {
    case $1 in
    program) has "$2" ;;
    file) [ -e "$2" ] ;;
    library) pkg-config --exists "$2" ;;
    header) echo "#include <$2>" | ${CC:-cc} -E - ;;
    module) "${PYTHON:-python3}" -c "import $2" ;;
    esac </dev/null >/dev/null 2>&1
}

# Prints each lacking package after a space. One call of dpkg-query settles the usual case.
lacking_in() {
    known=
    if has_apt; then
        # shellcheck disable=SC2016 # The fields are for dpkg-query to expand.
        known=$(dpkg-query --show --showformat=' ${Package}=${db:Status-Status} ')
    fi
    while read -r group package kind subject; do
        case " $* " in *" $group "*) ;; *) continue ;; esac
        case $known in *" $package=installed "*) continue ;; esac
        probe "$kind" "$subject" || printf ' %s' "$package"
    done <"$table"
}

agreed() {
    [ -t 0 ] || return 0
    printf 'Install them now? [Y/n] ' >&2
    read -r answer || return 1
    case $answer in "" | [Yy] | [Yy][Ee][Ss]) ;; *) return 1 ;; esac
}

give_up() {
    say "$1 To install them yourself, run as root:"
    say "    apt-get update && apt-get install$lacking"
    exit 1
}

require_toolchain
lacking=$(lacking_in "$@")
[ -n "$lacking" ] || exit 0
say "These packages are needed:$lacking"

if ! has_apt; then
    # A probe can miss what the build would find, so the build has the last word.
    say "Those are Debian's names. If the next step fails, install this system's equivalents."
    exit 0
fi

sudo=
if [ "$(id -u)" != 0 ]; then
    has sudo || give_up "You are not root, and there is no sudo."
    sudo=sudo
fi
agreed || give_up "Nothing was installed."

# One unreachable source fails the update, though the others may have all that is needed.
$sudo apt-get update -qq >&2 || say "Going on with the package lists at hand."
# shellcheck disable=SC2086 # One argument a package.
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $lacking >&2 ||
    give_up "apt-get failed."
