//! Follow chains, measured in the files that are written.

mod hair;

use std::f64::consts::TAU;

use ikbake::batch::Job;
use ikbake::clip::{Clip, Timing};
use ikbake::follow::{ChainGroup, ChainSpec, Chains, Looping};
use ikbake::import::TextRig;
use ikbake::math::Vec3;
use ikbake::rig::StandingRig;
use ikbake::solve::solve;
use nalgebra::Vector3;

use crate::stages::support::{Studio, Take, sample};

fn bones(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|bone| format!("bone{bone}")).collect()
}

fn sample_job(script: &str, rig: &str) -> Job {
    let mut job = Job::new([sample(&format!("scripts/{script}.pose"))]).onto(sample(&format!("rigs/{rig}.rig")));
    job.profiles.push(sample(&format!("rigs/{rig}.toml")));
    job
}

/// A planar chain along +X, whose joints have one limit.
fn chain(links: usize, length: f64, limit: f64) -> String {
    let bones = (0..links).map(|bone| {
        format!("\nbone {bone} parent {} at {length} 0 len {length} lim -{limit} {limit}", bone as i64 - 1)
    });
    format!("rig chain bones {links}{}", bones.collect::<String>())
}

/// The farthest apart that some nodes are in two bakes, on the frames of the slower.
fn disagreement(takes: &[Take; 2], nodes: &[String]) -> f64 {
    let gaps = takes[0].times(30.0).flat_map(|time| {
        let [slow, fast] = takes.each_ref().map(|take| take.positions(nodes, time));
        slow.into_iter().zip(fast).map(|(slow, fast)| (slow - fast).norm())
    });
    gaps.fold(0.0, f64::max)
}

fn at_30_and_120(studio: &Studio, mut job: Job) -> [Take; 2] {
    [30.0, 120.0].map(|rate| {
        job.frame_rate = Some(rate);
        studio.bake(&job)
    })
}

fn distance_to_segment(point: Vector3<f64>, [from, to]: [Vector3<f64>; 2]) -> f64 {
    let share = ((point - from).dot(&(to - from)) / (to - from).norm_squared().max(1e-18)).clamp(0.0, 1.0);
    (point - from.lerp(&to, share)).norm()
}

/// The mean time between the moments when a number rises through 0.
fn period(take: &Take, value: impl Fn(f64) -> f64) -> f64 {
    let values: Vec<_> = take.times(30.0).filter(|&time| time > 3.0).map(|time| (time, value(time))).collect();
    let rises = values.windows(2).filter(|pair| pair[0].1 < 0.0 && pair[1].1 >= 0.0);
    let rises: Vec<_> = rises.map(|pair| pair[0].0 + pair[0].1 / (pair[0].1 - pair[1].1) / 30.0).collect();
    (rises[rises.len() - 1] - rises[0]) / (rises.len() - 1) as f64
}

#[test]
fn a_link_swings_with_the_period_of_a_pendulum_or_of_its_stiffness() {
    let studio = Studio::new();
    let pendulum = |length: f64| (length, "stiffness = 0", TAU * (length / 9.80665).sqrt());
    for (length, settings, wanted) in
        [pendulum(0.1), pendulum(0.5), pendulum(2.0), (0.5, "stiffness = 1.6\ngravity = 0", 0.625)]
    {
        let job =
            studio.script(if wanted == 0.625 { "step 2\nu\nstep 10\nreset" } else { "step 2\nl\nstep 10\nreset" });
        let job = job.onto(studio.file("link.rig", chain(1, length, 0.5)));
        let take =
            studio.bake(&studio.with_profile(
                job,
                &format!("[[follow]]\nfrom = 'bone0'\ndamping = 0\ndrag = 0\nsettle = 6\n{settings}"),
            ));
        let found =
            period(&take, |time| (take.at("bone0_end", time) - take.at("bone0", time))[usize::from(wanted == 0.625)]);
        println!("length {length}: period {found:.4}, wanted {wanted:.4}");
        assert!((found / wanted - 1.0).abs() < 0.01, "{found} is not {wanted}");
    }
}

#[test]
fn ropes_and_a_snake_agree_at_30_and_120_frames_a_second() {
    let studio = Studio::new();
    for (script, rig, nodes, length) in
        [("shake", "ropes", 4..14, 1.5), ("shake", "ropes", 14..19, 0.75), ("slither", "snake", 0..15, 2.1)]
    {
        let apart = disagreement(&at_30_and_120(&studio, sample_job(script, rig)), &bones(nodes)) / length;
        println!("{rig}: {:.3}% of its length", apart * 100.0);
        assert!(apart < 0.01, "{rig} is {apart} of its length apart");
    }
}

#[test]
fn a_snakes_body_stays_on_its_heads_path_and_backs_along_it() {
    let (studio, mut job) = (Studio::new(), sample_job("slither", "snake"));
    job.no_loop = true;
    job.clips = vec![
        studio.file("back.pose", std::fs::read_to_string(&job.clips[0]).unwrap() + "f\nrepeat 3\nb\nrepeat 2\nc, f"),
    ];
    let (take, mut worst) = (studio.bake(&job), 0.0f64);
    let mut path = vec![take.at("bone14", 0.0) - Vector3::z()];
    for time in take.times(30.0) {
        let body = take.positions(&bones(0..15), time);
        path.push(body[0]);
        for &joint in &body {
            worst = worst.max(
                path.windows(2).map(|ends| distance_to_segment(joint, [ends[0], ends[1]])).fold(f64::MAX, f64::min),
            );
        }
        assert!((body[14] - body[0]).norm() > 1.2, "it has folded at {time}");
    }
    println!("at most {worst:.5} from the path");
    assert!(worst < 0.003, "a joint is {worst} from the path");
}

#[test]
fn a_rope_hangs_as_a_catenary_and_keeps_both_ends() {
    let take = Studio::new().bake(&{
        let mut job = sample_job("shake", "ropes");
        job.no_loop = true;
        job
    });
    // A chain of 1.5 between ends that are 1 apart sags by 0.503.
    assert!((1.2 - take.at("bone9", 0.0).y - 0.503).abs() < 0.01, "{}", take.at("bone9", 0.0));
    for time in take.times(30.0) {
        assert!((take.at("bone13_end", time) - take.at("bone3", time)).norm() < 0.002, "at {time}");
    }
    assert_eq!(Studio::new().bake(&sample_job("shake", "ropes")).warnings, [""; 0], "as a loop");
    assert!(take.times(30.0).any(|time| (take.at("bone9", time) - take.at("bone0", time)).x.abs() > 0.1));
}

#[test]
fn a_chain_that_is_held_at_its_far_end_hangs_from_there_and_a_taut_one_warns() {
    let studio = Studio::new();
    let job = studio.script("r").onto(studio.file("chain.rig", chain(4, 0.25, 0.5)));
    let with = |lines| {
        studio.bake(&studio.with_profile(
            job.clone(),
            &format!("[[follow]]\nfrom = '0'\nstiffness = 0\nsettle = 8\ndrag = 0\n{lines}"),
        ))
    };
    let hung = with("fixed = 'end'\nend_at = [1, 0, 0]");
    assert!((hung.at("bone0", 0.0) - Vector3::new(1.0, -1.0, 0.0)).norm() < 0.02, "{}", hung.at("bone0", 0.0));
    assert!((hung.at("bone3_end", 0.5) - Vector3::x()).norm() < 1e-3);
    let taut = with("fixed = 'both'\nend_at = [1, 0, 0]");
    assert!(
        taut.warnings[0].starts_with("the chain from `bone0` cannot reach what holds its end: it is 0.30"),
        "{:?}",
        taut.warnings
    );
    assert!((taut.at("bone3_end", 0.5) - Vector3::x() * 0.7).norm() < 0.005);
}

#[test]
fn limits_the_ground_and_capsules_hold_in_a_violent_shake() {
    let studio = Studio::new();
    let job = studio
        .script("step 0.2\nl, l, u\nr, r, r, d\nu, u, l\nd, d, r\nl, l")
        .onto(studio.file("chain.rig", chain(8, 0.2, 0.1)));
    let take = studio
        .bake(&studio.with_profile(job.clone(), "[[follow]]\nfrom = '0'\nstiffness = 0\nground = -0.9\ndamping = 0"));
    let mut lowest = 0.0f64;
    for time in take.times(30.0) {
        let joints = take.positions(&[bones(0..8), vec!["bone7_end".into()]].concat(), time);
        for run in joints.windows(3) {
            assert!((run[1] - run[0]).angle(&(run[2] - run[1])) < 0.1 * TAU + 1e-3);
            assert!(((run[2] - run[1]).norm() - 0.2).abs() < 1e-5);
            lowest = lowest.min(run[2].y);
        }
    }
    assert!((-0.901..-0.85).contains(&lowest), "the lowest joint is at {lowest}");

    let mut job = sample_job("shake", "ropes");
    job.clips = vec![studio.file("bang.pose", "step 0.2\nr, r\nl, l, l\nstep 1\nreset")];
    let take = studio.bake(&job);
    let gaps = take
        .times(30.0)
        .map(|time| distance_to_segment(take.at("bone18_end", time), [take.at("bone2", time), take.at("bone3", time)]));
    let nearest = gaps.fold(f64::MAX, f64::min);
    assert!((0.05..0.08).contains(&nearest), "the chain comes within {nearest} of the post");
}

#[test]
fn slack_lets_a_stiff_link_droop_that_much_further() {
    let studio = Studio::new();
    let droop = |slack: f64| {
        let job = studio.script("# One frame.\nstep 1").onto(studio.file("link.rig", chain(1, 0.5, 0.5)));
        let take = studio.bake(
            &studio.with_profile(job, &format!("[[follow]]\nfrom = '0'\nstiffness = 8\nsettle = 3\nslack = {slack}")),
        );
        take.turn("bone0", 0.0).angle().to_degrees()
    };
    assert!(droop(0.0) < 1.0 && (droop(20.0) - 20.0).abs() < 1.0, "{} {}", droop(0.0), droop(20.0));
}

#[test]
fn a_bad_chain_in_a_profile_gets_its_line() {
    let studio = Studio::new();
    let error = |lines| {
        studio.try_bake(&studio.with_profile(studio.script("f").onto(sample("rigs/snake.rig")), lines)).err().unwrap()
    };
    assert_eq!(error("[[follow]]\nfrom = 'bone1'\nstiffness = -1"), "line 2: `stiffness` must be from 0 to 20");
    assert_eq!(error("\n[[follow]]\nfrom = 'bone3'\nto = 'bone1'"), "line 3: `bone1` does not hang from `bone3`");
    assert!(error("[[follow]]\nfrom = 'tail*'").starts_with("line 2: `snake` has no joint `tail*`"));
    assert!(error("[[follow]]\nstifness = 1").ends_with("did you mean `stiffness`?"));
}

#[test]
fn a_chain_lies_on_uneven_ground() {
    let standing = StandingRig::new(TextRig::read(chain(6, 0.2, 0.5).as_bytes()).unwrap().rig().clone());
    let mut spec = ChainSpec::new("bone0");
    (spec.stiffness, spec.settle) = (0.0, 3.0);
    let chains = Chains::new(&standing, &[ChainGroup::find(&spec, &standing).unwrap()], Vec::new(), &[]).unwrap();
    let mut poses = solve(&standing.rig, &Clip::new("still", Timing::new(30.0, 5).unwrap())).unwrap();
    let above_slope = |point: Vec3| point.y + 0.3 + 0.25 * point.x;
    chains.bake(&standing, &mut poses, Looping::Never, Some(&|point| Some(above_slope(point))), None);
    let heights: Vec<_> = (0..7).map(|joint| above_slope(poses.position(joint, 4))).collect();
    assert!(
        heights.iter().all(|&height| height > -1e-3) && heights[4..].iter().all(|&height| height < 0.01),
        "{heights:?}"
    );
}
