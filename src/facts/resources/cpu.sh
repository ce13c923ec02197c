# The instructions that the processor offers.
# shellcheck shell=sh

# The first processor speaks for all; the whole file would be large. Only x86 has such a line.
probe_cpu_flags() {
    while read -r _name _flags; do
        if [ "$_name" = flags ]; then emit cpu-flags 0 "$_flags" && return; fi
    done </proc/cpuinfo
}
