//! What the traffic costs, and what happens when there is too little room for it.

use jostle_core::Scheme;
use jostle_lab::models::Plaza;
use jostle_lab::run::{Outcome, Script, Settings};
use jostle_lab::sim::{FaultKind, Simulation};

use crate::stage::Stage;
use crate::story::{Story, grid};

fn plaza(avatars: usize, settings: Settings, seed: u64) -> (Outcome, Vec<u8>) {
    let trace = Plaza { avatars, side: 50.0, duration: 12.0, ..Plaza::default() }.trace();
    let (script, mut views) = (Script::new(&trace, &settings, seed).unwrap(), Vec::new());
    let outcome =
        Simulation { seed, ..Simulation::default() }.watch(&script, Some(&mut views), |_| {});
    (outcome.unwrap(), views)
}

#[test]
fn the_same_seed_gives_the_same_run_on_any_number_of_threads() {
    let on = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| plaza(100, Settings::default(), seed))
    };
    let first = on(1, 1);
    assert!(first == on(3, 1));
    assert!(first.0 != on(3, 2).0);
}

#[test]
fn the_backbone_carries_a_fraction_of_what_a_server_would() {
    let [hybrid, server] = [Scheme::Hybrid, Scheme::Server]
        .map(|scheme| plaza(120, Settings { scheme: scheme.into(), ..Settings::default() }, 1).0);
    assert!(hybrid.score.wrong_max_s <= 3.0 && server.score.wrong_max_s <= 3.0);
    assert!(hybrid.usage.backbone_bytes * 5 < server.usage.backbone_bytes, "{hybrid}\n{server}");
    assert_eq!(server.usage.links_max, 0);
}

#[test]
fn a_hundred_still_avatars_upload_at_most_16_kbit_s() {
    let mut story = Story::lasting(25.0);
    story.settings.warmup = 5.0;
    story.crowd(grid(10, 2.0));
    let outcome = story.play_well().outcome;
    assert!(outcome.usage.upload_mean_bps <= 16_000, "{outcome}");
}

#[test]
fn the_smallest_budget_and_cap_hold() {
    let usage =
        plaza(60, Settings { upload: 16, max_links: 4, warmup: 0.0, ..Settings::default() }, 1)
            .0
            .usage;
    assert!(usage.upload_max_bps <= 16_000 && usage.links_max <= 4, "{usage:?}");
}

#[test]
fn a_carrier_whose_line_fills_up_sheds_its_listeners_and_stays_in_view() {
    let mut stage = Stage::new();
    let spots: Vec<_> = grid(8, 4.0).collect();
    let hosts: Vec<_> = spots.iter().map(|&spot| stage.join(spot)).collect();
    let dance = |stage: &mut Stage, seconds: u32| {
        for _ in 0..seconds * 10 {
            let t = stage.world.now().as_secs_f64();
            for (&host, &(x, y)) in hosts.iter().zip(&spots) {
                stage.walk(host, (x + (1.5 * t + y).sin(), y + (1.5 * t + x).cos()));
            }
            stage.wait(0.1);
        }
    };
    dance(&mut stage, 8);
    let poor = *hosts.iter().max_by_key(|&&host| stage.peer(host).standing().listeners()).unwrap();
    stage.fault(60.0, FaultKind::Uplink(poor, 128.0));
    dance(&mut stage, 15);
    assert!(stage.peer(poor).standing().listeners() <= Some(3));
    assert!(hosts.iter().all(|&host| host == poor || stage.sees(host, poor)));
}
