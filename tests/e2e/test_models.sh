# shellcheck shell=bash
# logreg, linreg, kmeans and predict.

reference() {
    OPENBLAS_NUM_THREADS=1 /usr/bin/python3 "$ROOT/tests/models/reference.py" "$@"
}

# same_everywhere MODEL.h5 ARGUMENT...: other ranks, chunks and memory give this model's bits.
same_everywhere() {
    local model=$1 other
    shift
    ranks 2 run "$@" --chunk-size 3K --reduce shuffle -o two.h5 --overwrite
    ranks 3 run "$@" --chunk-size 70K --memory 16M -o three.h5 --overwrite
    for other in two.h5 three.h5; do
        same_result "$model" "$other"
        same_result "$model" "$other" /history
    done
}

test_logreg_agrees_with_newtons_method() {
    reference make classes 2000 in.csv
    rankfold run logreg in.csv -o plain.h5
    reference check classes 2000 plain.h5
    rankfold run logreg --reg 0.05 --l1-ratio 0.7 in.csv -o net.h5
    reference check classes 2000 net.h5 0.05 0.7
    rankfold run predict --model plain.h5 in.csv -o predicted.h5
    reference predicted classes 2000 plain.h5 predicted.h5
}

# The powers of a year span the same models as those of its distance from 2015, which are easy.
test_nearly_dependent_features_reach_the_optimum() {
    awk 'BEGIN {
        print "label,year,square,cube,copy,u,u2,u3,odd,even"
        for (row = 0; row < 2000; row++) {
            u = row % 11 - 5; year = 2015 + u
            printf "%d,%d,%d,%.0f,%d,%d,%d,%d,%d,%d\n", row * 37 % 101 < 50 + u ^ 3 - 18 * u,
                year, year ^ 2, year ^ 3, year, u, u ^ 2, u ^ 3, row % 2, 1 - row % 2
        }
    }' >in.csv
    local job
    for job in logreg linreg; do
        rankfold run $job --features u,u2,u3,odd in.csv -o easy.h5 --overwrite
        rankfold run $job --features year,copy,square,cube,odd,even in.csv -o $job.h5 2>notes.log
        prints $'copy\neven' sed -n "s/.*feature '\(.*\)' was set aside.*/\1/p" notes.log
        if grep converge notes.log; then die "$job did not converge"; fi
        rankfold run predict --model easy.h5 in.csv -o easy.txt --overwrite
        rankfold run predict --model $job.h5 in.csv -o hard.txt --overwrite
        paste easy.txt hard.txt | awk '($NF - $(NF / 2)) ^ 2 > 1e-8 { exit 1 }' ||
            die "$job stopped short of the optimum"
        same_everywhere $job.h5 $job --features year,copy,square,cube,odd,even in.csv
    done
}

test_logreg_on_sparse_rows() {
    reference make classes 2000 in.svm
    rankfold run logreg --reg 0.01 in.svm -o model.h5
    reference check classes 2000 model.h5 0.01 0
    same_everywhere model.h5 logreg --reg 0.01 in.svm
    rankfold run predict --model model.h5 in.svm -o predicted.h5
    reference predicted classes 2000 model.h5 predicted.h5
}

test_logreg_on_more_rows_than_its_sample() {
    reference make classes 300000 in.h5
    rankfold run logreg -n 1 in.h5 -o model.h5
    reference check classes 300000 model.h5
    same_everywhere model.h5 logreg in.h5
    (($(rankfold run convert --table history model.h5 -o - | wc -l) < 10)) || die "too many passes"
}

test_logreg_with_a_million_features() {
    printf '%s\n' '1 3:1 1000000:2' '-1 3:1 7:1' '1 1000000:1' '-1 7:2' '-1' >in.svm
    rankfold run logreg --reg 0.2 --l1-ratio 1 --tol 1e-3 in.svm -o model.h5
    rankfold run convert model.h5 -o model.csv
    prints 1000002 grep -c '' model.csv
    grep -Eq '^"?1000000"?,[0-9.]*[1-9]' model.csv
    prints $'prediction\n1\n-1\n1\n-1\n-1' cut -d, -f1 \
        <(rankfold run predict --model model.h5 in.svm -o -)
}

test_linreg_agrees_with_coordinate_descent() {
    reference make values 2000 in.csv
    rankfold run linreg in.csv -o plain.h5
    reference check values 2000 plain.h5
    rankfold run linreg --reg 0.3 --l1-ratio 0.8 in.csv -o net.h5
    reference check values 2000 net.h5 0.3 0.8
    rankfold run predict --model net.h5 in.csv -o predicted.h5
    reference predicted values 2000 net.h5 predicted.h5
}

# rounded ARGUMENT...: a job's weights, to six places.
rounded() {
    rankfold run "$@" -o - | awk -F, 'NR > 1 { printf "%s %.6f\n", $1, $2 }' | sed 's/-0.000000/0.000000/'
}

test_linreg_on_degenerate_inputs() {
    printf '%s\n' 'y,km/h,same,twice,note' 3,1,5,2,a 5,2,5,4,b 9,4,5,8,c >in.csv
    prints $'km/h 2.000000\nsame 0.000000\ntwice 0.000000\n(intercept) 1.000000' \
        rounded linreg --label Y --features 'km/h, same,twice' in.csv
    prints $'km/h 0.000000\n(intercept) 5.000000' rounded linreg --label same --features km/h in.csv
    printf '%s\n' label,x 4,1 >one.csv
    prints $'x 0.000000\n(intercept) 4.000000' rounded linreg one.csv
    printf '%s\n' label,x 1,1e300 3,-1e300 >huge.csv
    prints $'x 0.000000\n(intercept) 2.000000' rounded linreg huge.csv
}

test_kmeans_finds_a_tiny_far_cluster() {
    reference make blobs 40000 in.csv
    rankfold run kmeans -n 1 --k 5 --features x1,x2,x3 in.csv -o model.h5
    reference check blobs 40000 model.h5
    rankfold run predict --model model.h5 in.csv -o predicted.h5
    reference predicted blobs 40000 model.h5 predicted.h5

    # With more centres than blobs, the answer depends on every random draw.
    rankfold run kmeans -n 1 --k 9 --tol 1e-4 in.csv -o nine.h5
    same_everywhere nine.h5 kmeans --k 9 --tol 1e-4 in.csv
    rankfold run kmeans --k 9 --tol 1e-4 --seed 1 in.csv -o reseeded.h5
    ! h5diff -q nine.h5 reseeded.h5 /result || die "--seed changed nothing"
}

# Ten clusters of unlike sizes in much noise, where k-means++ alone often joins two and splits one.
test_kmeans_reaches_one_optimum_from_any_seed() {
    local seed
    /usr/bin/python3 - <<'PYTHON'
import numpy
random = numpy.random.default_rng(1)
centers = random.normal(scale=0.7, size=(10, 50))
chosen = random.choice(10, size=6000, p=random.dirichlet([5] * 10))
numpy.savetxt("in.csv", centers[chosen] + random.normal(size=(6000, 50)), "%.4f", ",")
PYTHON
    for seed in $(seq "$(rounds 12)"); do
        rankfold run kmeans --k 10 --seed "$seed" --no-header in.csv -o model.h5 --overwrite --quiet
        rankfold run sql "SELECT round(min(objective) / 1000) FROM 'model.h5'" --table history \
            -o - --quiet | tail -n 1
    done >costs
    [[ $(sort -u costs) =~ ^(29|30)[0-9]\.0$ ]] || die "costs in thousands: $(xargs <costs)"
}

test_kmeans_on_sparse_rows() {
    reference make blobs 500 in.svm
    ranks 3 run kmeans --k 5 --chunk-size 1K in.svm -o model.h5
    reference check blobs 500 model.h5
    rankfold run predict --model model.h5 in.svm -o predicted.h5
    reference predicted blobs 500 model.h5 predicted.h5
}

# says PATTERN ARGUMENT...: the job succeeds, with this note.
says() {
    rankfold run "${@:2}" 2>notes.log >/dev/null
    grep -q -- "$1" notes.log || die "no '$1' in: $(cat notes.log)"
}

test_models_say_when_they_fall_short() {
    reference make classes 500 in.csv
    says 'did not converge.*after 2 iterations' logreg --max-iter 2 in.csv
    says 'did not converge.*--max-iter' kmeans --k 20 --max-iter 1 --features x1,x4 in.csv
    printf '%s\n' label,x 0,1 0,1 1,3 >apart.csv
    says 'separate the classes' logreg apart.csv
    says '1 of the 3 clusters got no rows' kmeans --k 3 apart.csv
}

test_models_refuse_bad_input() {
    printf '%s\n' label,x,w 0,1,1 1,2,5 2,3,2 >three.csv
    fails 1 "three.csv.*4.*'label' is 2; labels must be 0 and 1" rankfold run logreg three.csv
    printf '%s\n' label,x 0,1 1,2 -1,3 >mixed.csv
    fails 1 'both -1 and 0' rankfold run logreg mixed.csv
    printf '%s\n' label,x 1,1 1,2 >same.csv
    fails 1 'both classes' rankfold run logreg same.csv
    printf '%s\n' label,x,w 0,1,1 1,2, ,3,2 >gap.csv
    fails 1 "gap.csv.*3.*'w' is missing" rankfold run kmeans --k 1 --features x,w gap.csv
    fails 1 "gap.csv.*4.*'label' is missing" rankfold run linreg --features x gap.csv
    printf '%s\n' label,x,name 0,1,a 1,2,b >text.csv
    fails 1 "'name' holds text.*--features" rankfold run logreg text.csv
    fails 1 'label' rankfold run logreg --label lable three.csv
    echo label,x >empty.csv
    fails 1 'no rows' rankfold run linreg --features x empty.csv
    fails 1 'only 3 rows' rankfold run kmeans --k 4 three.csv
    printf '%s\n' '0 1:1' '1 900000000:1' >wide.svm
    fails 1 'needs --memory' rankfold run logreg --memory 1G wide.svm

    fails 2 '--k must' rankfold run kmeans --k 0 three.csv
    fails 2 '--reg must' rankfold run linreg --reg -1 three.csv
    fails 2 '--l1-ratio must' rankfold run linreg --l1-ratio 2 three.csv
    fails 2 'is the label' rankfold run linreg --features x,label three.csv
}

test_predict_refuses_a_model_that_does_not_fit() {
    printf '%s\n' label,x,width 0,1,1 1,2,5 2,3,2 >in.csv
    printf '%s\n' '1 1:1' '3 2:1' '0' >in.svm
    rankfold run linreg in.csv -o dense.h5
    rankfold run linreg in.svm -o sparse.h5
    printf '%s\n' x,widht 1,1 >other.csv
    fails 1 'width' rankfold run predict --model dense.h5 other.csv
    fails 1 'does not fit.*named columns' rankfold run predict --model dense.h5 in.svm
    fails 1 'does not fit.*libsvm rows' rankfold run predict --model sparse.h5 in.csv
    echo '0 2:1 9:1' >wider.svm
    fails 1 'does not fit.*feature 9' rankfold run predict --model sparse.h5 wider.svm
    prints 3.000000 printf '%.6f' \
        "$(rankfold run predict --model sparse.h5 --ignore-unseen wider.svm -o - | tail -n 1)"
    rankfold run convert in.csv -o table.h5
    fails 1 'table.h5' rankfold run predict --model table.h5 in.csv
}
