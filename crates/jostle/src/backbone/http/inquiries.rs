//! The admin routes that only look: the roster, `locate` and `why`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use jostle_core::VisitId;
use jostle_core::backbone::Presence;
use jostle_core::trust::{Party, Role};
use jostle_core::wire::{Account, Sighting, Tally};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;

use super::Office;
use super::admin::{Answer, Failure};
use crate::backbone::ledger::millis;

/// Long enough for a lost packet or two.
const ANSWER_WITHIN: Duration = Duration::from_secs(2);
/// The most visits in one page of the roster, which is made while the protocol waits.
const PAGE: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Page {
    space: Option<String>,
    #[serde(default)]
    offset: usize,
}

pub(super) async fn roster(
    State(office): State<Arc<Office>>,
    query: Result<Query<Page>, QueryRejection>,
) -> Answer {
    let Query(Page { space, offset }) = query?;
    let mut page: Vec<Presence> = office
        .node
        .look(|node, _| node.core.roster(space.as_deref(), offset).take(PAGE + 1).collect());
    let next_offset = (page.len() > PAGE).then_some(offset.saturating_add(PAGE));
    page.truncate(PAGE);
    Ok(Json(
        json!({ "visits": page.iter().map(describe).collect::<Vec<_>>(), "next_offset": next_offset }),
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Who {
    who: String,
}

/// The backbone does not know where a covered peer is, so it asks.
pub(super) async fn locate(
    State(office): State<Arc<Office>>,
    query: Result<Query<Who>, QueryRejection>,
) -> Answer {
    let presence = find(&office, &query?.who)?;
    let account = ask(&office, presence.visit, presence.visit).await;
    Ok(Json(describe_afresh(&office, presence, account.as_ref())))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pair {
    a: String,
    b: String,
}

pub(super) async fn why(
    State(office): State<Arc<Office>>,
    query: Result<Query<Pair>, QueryRejection>,
) -> Answer {
    let Query(pair) = query?;
    let (a, b) = (find(&office, &pair.a)?, find(&office, &pair.b)?);
    if a.visit == b.visit {
        return Err(Failure(StatusCode::BAD_REQUEST, "those are one and the same visit".into()));
    }
    let (of_b, of_a) = tokio::join!(ask(&office, a.visit, b.visit), ask(&office, b.visit, a.visit));
    let distance_m = of_a
        .as_ref()
        .zip(of_b.as_ref())
        .map(|(b, a)| (a.position[0] - b.position[0]).hypot(a.position[1] - b.position[1]));
    let verdict = verdict([&a, &b], [&of_b, &of_a], distance_m);
    let side = |presence: Presence, account: Option<Account>| {
        let mut side = describe_afresh(&office, presence, account.as_ref());
        side["sees"] = account.as_ref().map(|account| account.sighting == Sighting::Shown).into();
        side["account"] = account.map(|account| account.to_string()).into();
        side
    };
    Ok(Json(
        json!({ "verdict": verdict, "distance_m": distance_m, "a": side(a, of_b), "b": side(b, of_a) }),
    ))
}

fn verdict(
    [a, b]: [&Presence; 2],
    accounts: [&Option<Account>; 2],
    distance_m: Option<f64>,
) -> String {
    let view = a.view_distance_m;
    let sees =
        accounts.map(|account| account.as_ref().map(|account| account.sighting == Sighting::Shown));
    match (sees, distance_m) {
        _ if a.space != b.space => {
            "they are in different spaces, which never see each other".into()
        }
        ([Some(true), Some(true)], _) => "they see each other".into(),
        ([Some(false), Some(false)], Some(distance)) if distance > view => {
            format!("they are {distance:.1} m apart, and the view distance is {view} m")
        }
        ([Some(false), Some(false)], _) => {
            "they are within view, yet neither sees the other".into()
        }
        ([Some(_), Some(_)], _) => "only one sees the other".into(),
        _ => "not both answered: a silent peer is stalled, has crashed or has lost its network"
            .into(),
    }
}

/// The visit of the user with this id, or else the visit with this id.
fn find(office: &Office, who: &str) -> Result<Presence, Failure> {
    let mut parties =
        [Party::User(who.into())].into_iter().chain(VisitId::parse(who).map(Party::Visit));
    let found = office.node.look(|node, _| parties.find_map(|party| node.core.find(&party)));
    found.ok_or_else(|| Failure(StatusCode::NOT_FOUND, format!("{who:?} is not logged in")))
}

/// What `visit` makes of the avatar `about`, if it answers in time.
async fn ask(office: &Office, visit: VisitId, about: VisitId) -> Option<Account> {
    let (serial, mut accounts) =
        (office.inquiries.fetch_add(1, Ordering::Relaxed), office.accounts.subscribe());
    office.node.act(|node, now| node.core.inquire(now, serial, visit, about));
    let answer = async {
        loop {
            match accounts.recv().await {
                Ok((from, answered, account)) if (from, answered) == (visit, serial) => {
                    return Some(account);
                }
                Err(RecvError::Closed) => return None,
                _ => {}
            }
        }
    };
    tokio::time::timeout(ANSWER_WITHIN, answer).await.ok()?
}

fn describe(presence: &Presence) -> Value {
    let (user, Tally { direct, forwarded, leaf }) = (presence.user.as_ref(), presence.tally);
    json!({
        "visit": presence.visit.to_string(),
        "space": presence.space,
        "user": user.map(|user| &user.id),
        "name": user.and_then(|user| user.name.as_ref()),
        "speaker": user.is_some_and(|user| user.role == Role::Speaker),
        "address": presence.address.socket().to_string(),
        "transport": if presence.address.udp().is_some() { "udp" } else { "websocket" },
        "since_ms": millis(presence.since),
        "reporting": presence.reporting,
        "leaf": leaf,
        "direct_links": direct,
        "forwarded_links": forwarded,
        "position": presence.last_reported.map(|(position, _)| position),
        "position_ms": presence.last_reported.map(|(_, dated)| millis(dated)),
    })
}

/// The same, by the peer's own `account` if it gave one.
fn describe_afresh(office: &Office, mut presence: Presence, account: Option<&Account>) -> Value {
    if let Some(account) = account {
        (presence.reporting, presence.tally) = (account.reporting, account.tally);
        presence.last_reported = Some((account.position, office.node.look(|_, now| now)));
    }
    let mut description = describe(&presence);
    description["answered"] = account.is_some().into();
    description
}
