//! `/admin`: who may call it, and the routes that act.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use jostle_core::Time;
use jostle_core::backbone::Ban;
use jostle_core::peer::MAX_MESSAGE;
use jostle_core::trust::Party;
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tracing::info;

use super::{Caller, Office, inquiries};
use crate::backbone::ledger::{Entry, Named};
use crate::backbone::questions::Question;

/// Who may call the admin API.
pub(in crate::backbone) enum Access {
    Closed,
    Loopback,
    Bearer(String),
}

/// A request that failed, and why.
pub(super) struct Failure(pub(super) StatusCode, pub(super) String);

pub(super) type Answer = Result<Json<Value>, Failure>;

impl Failure {
    fn invalid(cause: impl Display) -> Self {
        Self(StatusCode::BAD_REQUEST, cause.to_string())
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

pub(super) fn routes(office: Arc<Office>) -> Router<Arc<Office>> {
    Router::new()
        .route("/roster", get(inquiries::roster))
        .route("/locate", get(inquiries::locate))
        .route("/why", get(inquiries::why))
        .route("/announce", post(announce))
        .route("/kick", post(kick))
        .route("/bans", get(bans).post(ban).delete(pardon))
        .fallback(async || Failure(StatusCode::NOT_FOUND, "there is no such route".into()))
        .method_not_allowed_fallback(async || {
            Failure(StatusCode::METHOD_NOT_ALLOWED, "this route takes another method".into())
        })
        .layer(from_fn_with_state(office, guard))
}

async fn guard(
    State(office): State<Arc<Office>>,
    Extension(Caller(from)): Extension<Caller>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let shown = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    match &office.access {
        Access::Bearer(token)
            if shown.is_some_and(|shown| shown.ct_eq(token.as_bytes()).into()) => {}
        Access::Bearer(_) => {
            return Err(Failure(
                StatusCode::UNAUTHORIZED,
                "the admin token is missing or wrong".into(),
            ));
        }
        Access::Loopback if from.ip().is_loopback() => {}
        _ => {
            return Err(Failure(
                StatusCode::FORBIDDEN,
                "this backbone has no admin token, so its admin API is closed".into(),
            ));
        }
    }
    Ok(next.run(request).await)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Announcement {
    text: String,
    space: Option<String>,
}

async fn announce(
    State(office): State<Arc<Office>>,
    body: Result<Json<Announcement>, JsonRejection>,
) -> Answer {
    let Json(Announcement { text, space }) = body?;
    if !(1..=MAX_MESSAGE).contains(&text.len()) {
        return Err(Failure::invalid(format!(
            "the text has {} bytes; it must have 1 to {MAX_MESSAGE}",
            text.len()
        )));
    }
    let replies = office.ask(Question::Announce { space: space.clone(), text: text.clone() }).await;
    let visits: usize = replies.iter().map(|reply| reply.reached).sum();
    info!(space, text, visits, "announced");
    Ok(Json(json!({ "visits": visits })))
}

/// A mistyped `seconds` must not make a ban permanent, so unknown fields are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sanction {
    user: Option<String>,
    visit: Option<String>,
    #[serde(default)]
    reason: String,
    seconds: Option<u32>,
}

impl Sanction {
    fn party(&self) -> Result<Party, Failure> {
        let named = match (self.user.clone(), self.visit.clone()) {
            (Some(user), None) if !user.is_empty() => Named::User(user),
            (None, Some(visit)) => Named::Visit(visit),
            _ => {
                return Err(Failure::invalid(
                    "give either `user` or `visit`, and not an empty one",
                ));
            }
        };
        named.try_into().map_err(Failure::invalid)
    }
}

async fn kick(
    State(office): State<Arc<Office>>,
    body: Result<Json<Sanction>, JsonRejection>,
) -> Answer {
    match body?.0 {
        Sanction { seconds: Some(_), .. } => {
            Err(Failure::invalid("a kick has no `seconds`; a ban has"))
        }
        kick => impose(&office, Sanction { seconds: Some(0), ..kick }).await,
    }
}

async fn ban(
    State(office): State<Arc<Office>>,
    body: Result<Json<Sanction>, JsonRejection>,
) -> Answer {
    impose(&office, body?.0).await
}

async fn impose(office: &Office, sanction: Sanction) -> Answer {
    let party = sanction.party()?;
    let found = office.find(party.clone()).await;
    if found.is_none() && matches!(party, Party::Visit(_)) {
        return Err(Failure(StatusCode::NOT_FOUND, "that visit is not logged in".into()));
    }
    // Voiding a visit alone would let its user straight back in.
    let user = found.as_ref().and_then(|found| found.visits[0].user.as_ref());
    let (party, online) =
        (user.map_or(party, |user| Party::User(user.id.clone())), found.is_some());
    let ban = office.node.act(|node, now| {
        let until = sanction
            .seconds
            .map_or(Time::NEVER, |seconds| now + Duration::from_secs(seconds.into()));
        let ban = Ban { party, issued: now, until, reason: sanction.reason };
        node.core.enforce(now, &ban).map(|()| ban).map_err(Failure::invalid)
    })?;
    let (user, visit) = names(&ban.party);
    info!(user, visit, reason = ban.reason, seconds = sanction.seconds, online, "expelled");
    let answer = json!({ "ban": Entry::from(&ban), "was_online": online });
    office.ledger.lock().await.note(&ban);
    save(office).await?;
    Ok(Json(answer))
}

async fn pardon(
    State(office): State<Arc<Office>>,
    query: Result<Query<Sanction>, QueryRejection>,
) -> Answer {
    let party = query?.party()?;
    let lifted = office.node.act(|node, _| node.core.pardon(&party));
    let lifted =
        lifted.ok_or_else(|| Failure(StatusCode::NOT_FOUND, "there is no such ban".into()))?;
    let (user, visit) = names(&party);
    info!(user, visit, "pardoned");
    office.ledger.lock().await.merge(&Ban { until: lifted.issued, ..lifted.clone() });
    save(&office).await?;
    Ok(Json(json!({ "ban": Entry::from(&lifted) })))
}

async fn bans(State(office): State<Arc<Office>>) -> Json<Value> {
    let mut bans: Vec<Ban> = office.node.look(|node, now| node.core.bans(now).cloned().collect());
    bans.sort_by_key(|ban| ban.issued);
    Json(json!({ "bans": bans.iter().map(Entry::from).collect::<Vec<_>>() }))
}

/// A party as the log names it: by its user, or else its visit.
fn names(party: &Party) -> (Option<&str>, Option<String>) {
    match party {
        Party::User(id) => (Some(id), None),
        Party::Visit(id) => (None, Some(id.to_string())),
    }
}

async fn save(office: &Office) -> Result<(), Failure> {
    let unsaved =
        |cause| format!("done, but a restart may undo it until the file can be written: {cause}");
    office
        .save_bans()
        .await
        .map_err(|cause| Failure(StatusCode::INTERNAL_SERVER_ERROR, unsaved(cause)))
}
