# shellcheck shell=bash
# Debian's packages for another CPU, fetched by apt with a private state and unpacked, not installed.

release=bookworm

debian_mirror() {
    local host_release mirror
    host_release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands these
    mirror=${VP_DEBIAN_MIRROR:-$(
        apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
            awk -v own="$host_release" '($1 == own || $1 == "stable") && !seen++ { print $2 }'
    )}
    [[ $mirror ]] || die "apt knows no Debian mirror; set VP_DEBIAN_MIRROR to the address of one"
    echo "$mirror"
}

# The host's proxy settings apply; its hooks, which would act on the host's own state, do not.
write_apt_config() {
    local apt=$1 arch=$2 mirror suite
    mirror=$(debian_mirror)
    mkdir -p "$apt"/{lists/partial,archives/partial,none}
    : >"$apt/status"
    for suite in $release $release-backports; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages]" \
            "$mirror $suite main"
    done >"$apt/sources.list"
    cat >"$apt/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
#clear DPkg;
APT { Architecture "$arch"; Architectures { "$arch"; }; Install-Recommends "false"; };
APT::Sandbox::User "$(id -un)";
Acquire::Retries "3";
Dir::State { lists "$apt/lists"; status "$apt/status"; extended_states "$apt/extended_states"; };
Dir::Cache { archives "$apt/archives"; pkgcache "$apt/pkgcache.bin"; srcpkgcache ""; };
Dir::Etc { sourcelist "$apt/sources.list"; sourceparts "$apt/none"; };
Dir::Etc { preferences "$apt/none/preferences"; preferencesparts "$apt/none"; };
Debug::NoLocking "true";
END
}

# guest_apt ARCH apt-get|apt-cache ARGUMENT...
guest_apt() (
    local apt=${cache:?}/apt-$1
    mkdir -p "$apt"
    exec 9>"$apt.lock"
    flock 9
    write_apt_config "$apt" "$1"
    # Older lists may name files that the mirror has since dropped.
    if [[ ! $(find "$apt" -maxdepth 1 -name updated -mtime -1) ]]; then
        apt-get -qq -c "$apt/apt.conf" update --error-on=any >&2
        touch "$apt/updated"
    fi
    "$2" -qq -c "$apt/apt.conf" "${@:3}"
)

# download ARCH with-deps|no-deps FOLDER PACKAGE... leaves the .deb files in FOLDER.
download() (
    mkdir -p "$3/partial"
    cd "$3" || exit
    if [[ $2 == with-deps ]]; then
        guest_apt "$1" apt-get -o Dir::Cache::archives="$3" install --download-only -- "${@:4}"
    else
        guest_apt "$1" apt-get download -- "${@:4}"
    fi
)

unpack_packages() {
    local folder=${*: -1} deb
    say "fetching for $1: ${*:3:$#-3}"
    download "$1" "$2" "$folder/.debs" "${@:3:$#-3}"
    for deb in "$folder"/.debs/*.deb; do
        dpkg-deb --extract "$deb" "$folder"
    done
    rm -rf "$folder/.debs" "$folder"/usr/share/{doc,man,info,locale}
    make_links_relative "$folder"
}

# An absolute link would lead to the host's files when the folder serves as a sysroot.
make_links_relative() {
    local link
    find "$1" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
        ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$1$(readlink "$link")")" "$link"
    done
}

# packages ARCH with-deps|no-deps PACKAGE... prints the folder that holds their files.
packages() {
    cached "packages-$1-$(echo "$release ${*:2}" | digest)" unpack_packages "$@"
}
