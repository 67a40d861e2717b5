# shellcheck shell=bash
# The robot's programs. The folder holds:
#   source/                 the copy that they were built from, which their debug information names
#   _build/vicos/Release/   bin/ and lib/, with NAME and NAME.full
#   root/                   what goes on the robot

zones_source=../../device/zones

make_demo() {
    local release_dir=$1/_build/vicos/Release part
    say "building vic-engine, vic-anim and vic-robot"
    cp -r "${here:?}/demo" "$1/source"
    mkdir "$1/source/zones"
    cp -r "$here/$zones_source"/{include,lib} "$1/source/zones"
    # The outer build's flags are for another machine.
    env -u CPPFLAGS -u MAKEFLAGS make -s -j"$(nproc)" -C "$1/source" OUT=../_build/vicos/Release \
        DEBUG_FLAGS="'-fdebug-compilation-dir=${1%.partial}/source'"
    find "$1/source" -name '*.o' -delete
    for part in bin lib; do
        mkdir -p "$1/root/anki/$part"
        find "$release_dir/$part" -type f ! -name '*.full' -exec cp -t "$1/root/anki/$part" {} +
    done
}

demo_folder() {
    cached "demo-$(digest_files demo lib/demo.sh "$zones_source"/{include,lib})" make_demo
}
