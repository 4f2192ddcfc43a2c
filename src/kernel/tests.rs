//! The fast kernels against `ndarray` and the standard library, on every instruction set at hand.

use ndarray::{Array2, s};
use pulp::Arch;
use rand::RngExt;

use super::matmul::Matmul;
use super::matmul_nt::MatmulNt;
use super::*;
use crate::random::{Purpose, generator};

pub(super) fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets.dedup_by_key(|set| std::mem::discriminant(set));
    sets
}

fn random(rows: usize, width: usize) -> Array2<f32> {
    let mut generator = generator(rows as u64, Purpose::Generate, width as u64);
    let mut matrix = aligned_zeros(rows, width);
    matrix.slice_mut(s![.., ..width]).mapv_inplace(|_| generator.random_range(-1.0..1.0));
    matrix
}

fn awkward_shapes() -> impl Iterator<Item = (usize, usize, usize)> {
    let sides = [1, 2, 3, 4, 5, 7, 8, 10, 13, 50];
    let pairs = sides.into_iter().flat_map(move |first| sides.map(|second| (first, second)));
    pairs.flat_map(|(first, second)| [1, 17, 150].map(|length| (first, second, length))).chain([
        (9, 5, 2100),
        (1, 300, 200),
        (13, 600, 70),
    ])
}

fn assert_close(fast: ArrayView2<f32>, plain: &Array2<f32>, set: Arch) {
    let worst = (&fast - plain).fold(0.0, |worst: f32, gap| worst.max(gap.abs()));
    assert!(worst < 1e-3, "{set:?} is off by {worst} at {:?}", plain.dim());
}

#[test]
fn a_group_of_rows_gives_the_plain_products() {
    for (set, length) in
        instruction_sets().into_iter().flat_map(|set| [3, 64, 1001].map(|length| (set, length)))
    {
        let all = random(9, length).slice_move(s![.., ..length]);
        let row = |place: usize| all.row(place).to_slice().unwrap();
        let (rows, group) = (std::array::from_fn(row), all.slice(s![..8, ..]));
        let factors = set.dispatch(row_group::Dots { weights: row(8), rows });
        assert_close(ndarray::aview2(&[factors]), &all.slice(s![8.., ..]).dot(&group.t()), set);
        let mut sum = row(8).to_vec();
        set.dispatch(row_group::Add { sum: &mut sum, factors, rows });
        let expected = ndarray::aview2(&[factors]).dot(&group) + all.row(8);
        assert_close(ndarray::aview1(&sum).insert_axis(ndarray::Axis(0)), &expected, set);
    }
}

#[test]
fn matmul_nt_matches_the_plain_product() {
    for set in instruction_sets() {
        for (height, width, length) in awkward_shapes() {
            let (left, right) = (random(height, length), random(width, length));
            let mut out = Array2::from_elem((height, width + 1), 7.0);
            set.dispatch(MatmulNt::<false> {
                left: left.view(),
                right: right.view(),
                start: Start::Zero,
                out: out.view_mut(),
            });
            assert_close(out.slice(s![.., ..width]), &left.dot(&right.t()), set);
            assert_eq!(out.column(width).to_vec(), vec![7.0; height]);
        }
    }
}

#[test]
fn products_of_bytes_match_those_of_whole_numbers() {
    let bytes = |rows, length| random(rows, length).slice(s![.., ..length]).mapv(|each| (400.0 * each) as u8);
    let packed = |bytes: &Array2<u8>| {
        let mut pairs = random(bytes.nrows(), bytes.ncols().div_ceil(2));
        for (bytes, out) in bytes.outer_iter().zip(rows_mut(pairs.view_mut())) {
            byte_pairs::pack(&bytes.to_vec(), out);
        }
        pairs
    };
    for set in instruction_sets() {
        for (height, width, length) in awkward_shapes() {
            let (left, right) = (bytes(height, length), bytes(width, length));
            let (pairs, mut out) = ([&left, &right].map(packed), Array2::zeros((height, width)));
            let [left_pairs, right_pairs] = pairs.each_ref().map(|pairs| pairs.view());
            let start = Start::Zero;
            set.dispatch(MatmulNt::<true> {
                left: left_pairs,
                right: right_pairs,
                start,
                out: out.view_mut(),
            });
            let plain = left.mapv(u32::from).dot(&right.mapv(u32::from).t()).mapv(|sum| sum as f32);
            assert!(
                out.iter().zip(&plain).all(|(fast, plain)| (fast - plain).abs() <= 1e-6 * plain),
                "{set:?}"
            );
        }
    }
}

#[test]
fn matmul_matches_the_plain_product() {
    for set in instruction_sets() {
        for (height, depth, width) in awkward_shapes() {
            let (factors, rows, bias) = (random(depth, height), random(depth, width), random(1, width));
            // Every other shape has mostly zeros, which takes the path that skips them.
            let factors =
                factors.mapv(|factor| if (height + depth) % 2 == 0 && factor < 0.7 { 0.0 } else { factor });
            let factors = factors.slice(s![.., ..height]).reversed_axes();
            let (before, product) = (random(height, width), factors.dot(&rows));
            let starts = [
                (Start::Zero, product.clone()),
                (Start::Keep, &product + &before),
                (Start::Bias(bias.as_slice().unwrap()), &product + &bias),
            ];
            for (start, expected) in starts {
                let mut out = before.clone();
                set.dispatch(Matmul { factors, rows: rows.view(), start, out: out.view_mut() });
                assert_close(out.view(), &expected, set);
            }
        }
    }
}

#[test]
fn a_row_gives_the_same_bits_alone_as_among_others() {
    let (left, right) = (random(13, 1500), random(11, 1500));
    let (mut together, mut alone) = (Array2::zeros((13, 11)), Array2::zeros((13, 11)));
    matmul_nt(left.view(), right.view(), Start::Zero, together.view_mut());
    for i in 0..13 {
        matmul_nt(left.slice(s![i..=i, ..]), right.view(), Start::Zero, alone.slice_mut(s![i..=i, ..]));
    }
    assert_eq!(together, alone);
}

#[test]
fn exp_and_ln_match_the_standard_library() {
    for step in -6000..=6000 {
        let x = step as f32 / 100.0;
        assert!((math::exp(x) / x.exp() - 1.0).abs() < 5e-7, "exp({x})");
        assert!((math::ln_1p(x.exp()) / x.exp().ln_1p() - 1.0).abs() < 1e-6, "ln_1p(exp({x}))");
    }
    assert!(math::exp(f32::NAN).is_nan());
}
