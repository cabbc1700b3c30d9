# shellcheck shell=bash
# Plugins whose records are not table rows: FASTQ and binary events.

test_kmers_of_fastq_agree_with_awk() {
    # Quality lines start with @, as headers do, so a record's start cannot be told by its looks.
    awk 'BEGIN { srand(1); for (read = 0; read < 400; read++) {
        bases = qualities = ""
        for (left = int(rand() * 60); left > 0; left--) {
            bases = bases substr("ACGTACGTACGTN", 1 + int(rand() * 13), 1); qualities = qualities "@"
        }
        printf "@read%d\n%s\n+\n%s\n", read, bases, qualities } }' >reads.fastq
    local expected plugin=$ROOT/tests/plugins/kmers.c
    expected=$(echo kmer,count
        awk 'NR % 4 == 2 { for (i = 1; i + 2 <= length; i++) print substr($0, i, 3) }' reads.fastq |
            grep -v N | LC_ALL=C sort | uniq -c | awk '{ print $2 "," $1 }')
    prints "$expected" rankfold run "$plugin" --k 3 reads.fastq -o -
    prints "$expected" ranks 3 run "$plugin" --k 3 --chunk-size 37 reads.fastq -o -
    gzip -k reads.fastq
    prints "$expected" rankfold run "$plugin" --k 3 reads.fastq.gz -o -

    sed '401s/^@/>/' reads.fastq >damaged.fastq
    fails 1 'damaged.fastq.*401.*starts with @' rankfold run "$plugin" --chunk-size 999 damaged.fastq
}

test_histogram_of_binary_records_agrees_with_numpy() {
    /usr/bin/python3 - <<'PYTHON'
import numpy as np
random = np.random.default_rng(1)
events = np.zeros(5000, dtype=[("x", "f4"), ("y", "f4"), ("weight", "f8")])
for name in events.dtype.names:
    events[name] = random.normal(0.5, 0.3, len(events))
open("events.bin", "wb").write(b"EVENTS 1".ljust(16) + events.tobytes())
np.save("expected.npy", np.histogram2d(events["x"], events["y"], 8, [(0, 1)] * 2,
                                       weights=events["weight"])[0])
PYTHON
    local plugin=$ROOT/tests/plugins/histogram2d.c
    rankfold run "$plugin" events.bin -o one.h5
    ranks 3 run "$plugin" --chunk-size 1001 events.bin -o three.h5
    same_result one.h5 three.h5
    /usr/bin/python3 -c 'import h5py, numpy as np
np.testing.assert_allclose(h5py.File("one.h5")["result/weights"], np.load("expected.npy"), 1e-12)'

    truncate -s -5 events.bin
    fails 1 'events.bin' rankfold run "$plugin" events.bin
}
