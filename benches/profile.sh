#!/usr/bin/env bash
# Where one job's processor time goes, by stage. Needs Linux's perf.
#
#     benches/profile.sh bake motion.bin --onto hero.glb -o out/
set -euo pipefail
ikbake=${IKBAKE:-$(dirname "$0")/../target/release/ikbake}
samples=$(mktemp)
trap 'rm -f "$samples" "$samples.old"' EXIT

perf record --quiet --freq 10000 --output "$samples" -- \
    sh -c 'for run in 1 2 3 4 5 6 7 8; do "$0" "$@" >/dev/null 2>&1; done' "$ikbake" "$@"
perf script --input "$samples" --fields ip,sym,dso | awk '
    /kernel/ { time["kernel"]++; next }
    /libc\.so/ { time["allocating and copying"]++; next }
    /ikbake_formats::|ikbake::(import|document)::|serde|binrw|fast_float/ { time["reading"]++; next }
    /ikbake::(solve|clip|rig)::/ { time["solving"]++; next }
    /ikbake::retarget::/ { time["retargeting"]++; next }
    /ikbake::(export|review|batch::(snapshot|preview))|png::|gif::|weezl|color_quant/ { time["making the output"]++; next }
    { time["other"]++ }
    END { for (stage in time) printf "%3.0f%% %s\n", 100 * time[stage] / NR, stage }' | sort -rn
