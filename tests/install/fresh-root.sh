# shellcheck shell=bash
# A minimal Debian 12 with an ordinary user who may use sudo. It is kept if the proof fails.

here=$(cd "$(dirname "$0")" && pwd)
checkout=${here%/tests/install}
results=$checkout/build/prove
PATH=$PATH:/usr/sbin:/sbin

say() {
    echo "prove: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# shellcheck source-path=SCRIPTDIR
source "$here/../virtual-robot/lib/packages.sh"

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

as_user() {
    "$here/in-root" "$root" user "$1"
}

# give FILE... copies files or folders to the user's home.
give() {
    as_root cp -R "$@" "$root/home/user"
    "$here/in-root" "$root" root 'chown -R user: /home/user'
}

# clone FOLDER holds what is committed, and nothing else.
clone() {
    git clone --quiet "file://$checkout" "$1"
}

make_root() {
    local mirror
    mirror=$(debian_mirror)
    say "making a fresh Debian in $root"
    as_root unshare --mount debootstrap --variant=minbase --include=sudo "$release" "$root" "$mirror" \
        >"$results/debootstrap.log"
    # It reaches the network as this computer does.
    as_root cp -L /etc/hosts /etc/resolv.conf "$root/etc"
    [[ ! -d /usr/local/share/ca-certificates ]] ||
        as_root cp -R /usr/local/share/ca-certificates "$root/usr/local/share"
    "$here/in-root" "$root" root '
        useradd --create-home --shell /bin/bash user
        echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user
        echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/unsafe-io
        # Packages must start no daemons, as these would share the network of this computer.
        printf "#!/bin/sh\nexit 101\n" >/usr/sbin/policy-rc.d
        chmod +x /usr/sbin/policy-rc.d'
}

# see_window NAME TITLE COMMAND has the user start the app, and leaves its picture in NAME.png.
see_window() {
    "$checkout/tests/window/on-display" "$here/see-window" "$results/$1.png" "$2" \
        "$here/in-root" "$root" user "$3"
}

finish() {
    if (($? == 0)); then
        as_root rm -rf --one-file-system "$scratch"
        say "passed; logs and pictures are in $results"
    else
        say "failed. Look with: $here/in-root $root user COMMAND; then delete $scratch as root"
    fi
}

mkdir -p "$results"
# Only its owner can enter this folder, and so reach the sudo inside.
scratch=$(mktemp -d -p "${TMPDIR:-/var/tmp}" victor-profiler.XXXXXX)
root=$scratch/root
trap finish EXIT
